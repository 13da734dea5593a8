import Link from "next/link"
import type { MappedStep } from "../../lib/api/client.ts"
import { errorSummary } from "../run/outcome.ts"
import { actionName } from "../text/words.ts"
import { Badge } from "../ui/Badge.tsx"
import { Disclosure } from "../ui/Disclosure.tsx"
import { Fact, Facts } from "../ui/Facts.tsx"
import { Select } from "../ui/Input.tsx"
import { JsonView } from "../ui/JsonView.tsx"
import { Moment } from "../ui/Time.tsx"
import { urls } from "../urls.ts"
import { Rewordings } from "./Rewordings.tsx"
import { explain, fateLook, isPlain } from "./words.ts"

const leave = "leave"

interface Choosing {
  nameOf: (nodeId: string) => string
  onChoose: (step: MappedStep, nodeId: string | null) => void
}

function Record({ step }: { step: MappedStep }) {
  return (
    <Disclosure label="What is on record">
      <Facts>
        {step.startedAt !== undefined && (
          <Fact label="Began">
            <Moment at={step.startedAt} />
          </Fact>
        )}
        <Fact label={step.kind === "child" ? "Child run" : "Key"} code>
          {step.kind === "child" ? (
            <Link href={urls.run(step.key)} prefetch={false} className="link">
              {step.key}
            </Link>
          ) : (
            step.key
          )}
        </Fact>
        {(["input", "result"] as const).map(
          (field) =>
            step[field] !== undefined && (
              <Fact key={field} label={field === "input" ? "Input" : "Result"}>
                <JsonView value={step[field]} />
              </Fact>
            )
        )}
        {step.errorKind && <Fact label="Error">{errorSummary(step)}</Fact>}
      </Facts>
    </Disclosure>
  )
}

interface Props extends Choosing {
  step: MappedStep
  title: string
  /** Offers to leave it behind even if it is plainly kept. */
  mayLeave: boolean
}

export function StepRow({ step, title, mayLeave, nameOf, onChoose }: Props) {
  const { fate, to, inside } = step
  const options = step.candidates.length === 0 && mayLeave && to ? [to] : step.candidates
  const askAgain = step.name === undefined ? "Start the step over, and ask again" : "Ask again"
  return (
    <li className="flex flex-wrap items-start gap-x-4 gap-y-1.5 py-2.5 first:pt-0 last:pb-0">
      <span className="flex w-28 shrink-0">
        <Badge {...fateLook(step)} />
      </span>
      <div className="min-w-0 flex-1 basis-64 space-y-1 wrap-anywhere">
        <p>
          <span className="mr-1.5 font-medium">{title}</span> <span className="text-muted">{explain(step)}</span>
        </p>
        {(fate === "left" || step.needsConsent) && inside.length > 0 && (
          <p className="text-muted">Inside it, the run had begun: {inside.map(actionName).join(", ")}.</p>
        )}
        {!isPlain(step) && <Record step={step} />}
      </div>
      {options.length > 0 && (
        <Select
          aria-label={step.reworded ? `The answer to ${title}` : `Where ${title} goes`}
          className="w-full sm:w-72"
          value={fate === "undecided" ? "" : (to ?? leave)}
          onChange={({ target }) => onChoose(step, target.value === leave ? null : target.value)}
        >
          {fate === "undecided" && (
            <option value="" disabled>
              Choose a step of the new plan
            </option>
          )}
          {options.map((id) => (
            <option key={id} value={id}>
              {step.reworded && id === to ? "Keep the answer" : nameOf(id)}
            </option>
          ))}
          <option value={leave}>{step.reworded ? askAgain : "None: leave it behind"}</option>
        </Select>
      )}
      <Rewordings step={step} />
    </li>
  )
}
