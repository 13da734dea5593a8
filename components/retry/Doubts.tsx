import Link from "next/link"
import { useId } from "react"
import type { RetryDoubt, RetryPreview } from "../../lib/api/client.ts"
import { quoted } from "../run/preview/words.ts"
import { figure } from "../text/words.ts"
import { Button } from "../ui/Button.tsx"
import { Choices } from "../ui/Choices.tsx"
import { Moment } from "../ui/Time.tsx"
import { urls } from "../urls.ts"
import { recoveryWords } from "./words.ts"

/** Up to this many are answered one by one. */
const few = 3

const labels = ["It stands: keep it", "It was undone: run it again"]

/** Whether each step that has been answered for still stands, by the id of its doubt. */
export type Answers = Readonly<Record<string, boolean>>

interface Props {
  preview: RetryPreview
  answers: Answers
  onChange: (answers: Answers) => void
}

function Doubt({
  doubt,
  stands,
  onAnswer
}: {
  doubt: RetryDoubt
  stands?: boolean
  onAnswer: (stands: boolean) => void
}) {
  const id = useId()
  const { action, startedAt, seenAt } = doubt
  return (
    <li className="space-y-1.5 px-3 py-2 wrap-anywhere">
      <p>
        <span id={`${id}-question`} className="font-medium">
          Does {quoted(action)} still stand?
        </span>{" "}
        <span id={`${id}-place`} className="text-xs/5">
          {startedAt !== undefined && (
            <>
              It began on <Moment at={startedAt} />.{" "}
            </>
          )}
          <Link href={urls.run(seenAt.runId, seenAt)} target="_blank" prefetch={false} className="link">
            Look at it
          </Link>
        </span>
      </p>
      <Choices
        id={id}
        aria-labelledby={`${id}-question`}
        aria-describedby={`${id}-place`}
        aria-invalid={false}
        labels={labels}
        chosen={stands === undefined ? -1 : stands ? 0 : 1}
        onChoose={(index) => onAnswer(index === 0)}
      />
    </li>
  )
}

/** One question for each finished step that a catch arm may have undone. */
export function Doubts({ preview, answers, onChange }: Props) {
  const { doubts } = preview
  if (doubts.length === 0) return null
  const open = doubts.filter(({ id }) => answers[id] === undefined)
  const keepTheRest = () => onChange({ ...answers, ...Object.fromEntries(open.map(({ id }) => [id, true])) })
  return (
    <fieldset className="min-w-0 space-y-1.5">
      <legend className="font-medium">Say what still stands</legend>
      <p className="wrap-anywhere">{recoveryWords(preview)}</p>
      <ul className="max-h-80 divide-y overflow-y-auto rounded-md border">
        {doubts.map((doubt) => (
          <Doubt
            key={doubt.id}
            doubt={doubt}
            stands={answers[doubt.id]}
            onAnswer={(stands) => onChange({ ...answers, [doubt.id]: stands })}
          />
        ))}
      </ul>
      {doubts.length > few && (
        <Button size="sm" disabled={open.length === 0} onClick={keepTheRest}>
          {open.length === doubts.length ? `All ${figure(open.length)} stand` : "The rest stand"}
        </Button>
      )}
    </fieldset>
  )
}
