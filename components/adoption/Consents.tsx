import type { MappedStep } from "../../lib/api/client.ts"
import { named, quoted } from "../run/preview/words.ts"
import { humanize } from "../text/words.ts"
import { stepTitle } from "./words.ts"

interface Props {
  steps: ReadonlyArray<MappedStep>
  given: ReadonlyArray<string>
  onChange: (given: ReadonlyArray<string>) => void
}

const consentTo = (step: MappedStep) => {
  if (step.reworded) {
    const names = [...new Set(step.reworded.map(({ name }) => `“${humanize(name)}”`))].join(", ")
    const repeat = step.repeatedBy.length > 0 ? ", and let what the step did inside happen a second time" : ""
    return `Keep the answer to ${names}, though its giver saw another question${repeat}`
  }
  const left = step.loop?.leftInOpenItems ?? []
  if (left.length > 0) {
    return `Open items go on without ${named(left.map(quoted))}, whose effects remain and may happen a second time`
  }
  if (step.fate !== "left") return `What “${stepTitle(step)}” did inside may happen a second time`
  return step.repeatedBy.length > 0
    ? `“${stepTitle(step)}” may happen a second time`
    : `Go on without “${stepTitle(step)}”, whose effects remain`
}

/** One tick for each step that cannot be undone, and is left behind or may be done again, and for each stale answer. */
export function Consents({ steps, given, onChange }: Props) {
  if (steps.length === 0) return null
  return (
    <fieldset className="min-w-0 space-y-1.5">
      <legend className="font-medium">
        {steps.some(({ reworded }) => reworded) ? "These need your consent" : "These cannot be undone"}
      </legend>
      <div className="max-h-72 divide-y divide-bad/35 overflow-y-auto rounded-md border border-bad/35 bg-bad-soft">
        {steps.map((step) => (
          <label key={step.id} className="flex min-h-10 cursor-pointer items-center gap-2.5 px-3 py-1.5 wrap-anywhere">
            <input
              type="checkbox"
              className="shrink-0"
              checked={given.includes(step.id)}
              onChange={({ target }) =>
                onChange(target.checked ? [...given, step.id] : given.filter((id) => id !== step.id))
              }
            />
            {consentTo(step)}
          </label>
        ))}
      </div>
    </fieldset>
  )
}
