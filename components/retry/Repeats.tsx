import Link from "next/link"
import type { RetryRepeat, Run } from "../../lib/api/client.ts"
import { figure } from "../text/words.ts"
import { Button } from "../ui/Button.tsx"
import { Moment } from "../ui/Time.tsx"
import { urls } from "../urls.ts"
import { consentWords, pastOf } from "./words.ts"

/** Up to this many are ticked one by one. */
const few = 10

interface Props {
  run: Run
  repeats: ReadonlyArray<RetryRepeat>
  given: ReadonlySet<string>
  onChange: (given: ReadonlyArray<string>) => void
}

function Place({ run, repeat: { seenAt, startedAt, state } }: { run: Run; repeat: RetryRepeat }) {
  return (
    <span className="block">
      {startedAt !== undefined && (
        <>
          It began on <Moment at={startedAt} />
          {seenAt.runId !== run.id && `, in a run of ${seenAt.flow}`}.{" "}
        </>
      )}
      {state !== "deleted" && (
        <Link href={urls.run(seenAt.runId, seenAt)} target="_blank" prefetch={false} className="link">
          Look at it
        </Link>
      )}
    </span>
  )
}

/** One tick for each irreversible step that may run again. */
export function Repeats({ run, repeats, given, onChange }: Props) {
  const asked = repeats.filter(({ needsConsent }) => needsConsent)
  if (asked.length === 0) return null
  const toggle = (id: string, isOn: boolean) => onChange(isOn ? [...given, id] : [...given].filter((at) => at !== id))
  return (
    <fieldset className="min-w-0 space-y-1.5">
      <legend className="font-medium">These cannot be undone, and need your consent</legend>
      <ul className="max-h-72 divide-y divide-bad/35 overflow-y-auto rounded-md border border-bad/35 bg-bad-soft">
        {asked.map((repeat) => (
          <li key={repeat.id} className="px-3 pb-2 wrap-anywhere">
            <label className="flex cursor-pointer items-center gap-2.5 pt-2 pb-0.5 font-medium">
              <input
                type="checkbox"
                className="size-4 shrink-0"
                checked={given.has(repeat.id)}
                onChange={({ target }) => toggle(repeat.id, target.checked)}
              />
              {consentWords(repeat)}
            </label>
            <p className="pl-6.5 text-xs/5">
              {pastOf(repeat)} <Place run={run} repeat={repeat} />
            </p>
          </li>
        ))}
      </ul>
      {asked.length > few && (
        <Button size="sm" onClick={() => onChange(asked.map(({ id }) => id))}>
          Tick all {figure(asked.length)}
        </Button>
      )}
    </fieldset>
  )
}
