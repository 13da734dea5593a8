import { CornerDownRight } from "lucide-react"
import type { FaultClass, StepAttempt } from "../../lib/api/client.ts"
import { Disclosure } from "../ui/Disclosure.tsx"
import { JsonView } from "../ui/JsonView.tsx"

const faultMeanings: Record<FaultClass, string> = {
  user: "The input, or a person’s choice, is at fault.",
  wait: "It should pass by itself in time.",
  infra: "The infrastructure is at fault.",
  dependency: "A service that it depends on is at fault.",
  bug: "A bug, or an error that has no registered class.",
  factory: "The work did not converge.",
  policy: "A limit stopped the work."
}

/** An error, the errors behind it, and whose problem it is. One with no name or message shows as JSON. */
export function ErrorView({ outcome }: { outcome: Pick<StepAttempt, "error" | "errorChain" | "faultClass"> }) {
  const { error, errorChain = [], faultClass } = outcome
  const isExplained = errorChain.some(({ name, message }) => name ?? message)
  const json = <JsonView value={error} />
  return (
    <div className="space-y-2 wrap-anywhere">
      {!isExplained && json}
      <ol aria-label="Causes" hidden={!isExplained} className="space-y-1.5">
        {errorChain.map(({ name, code, message }, depth) => (
          <li key={depth} className="flex gap-1.5">
            {depth > 0 && <CornerDownRight className="mt-0.5 size-3.5 shrink-0 text-muted" />}
            <div className="min-w-0">
              <p className="text-xs/5 text-muted">
                {depth > 0 && "Caused by "}
                <code className="text-bad">{[name, code].filter(Boolean).join(" · ")}</code>
              </p>
              <p className="whitespace-pre-wrap">{message}</p>
            </div>
          </li>
        ))}
      </ol>
      {faultClass && (
        <p className="text-xs/5 text-muted">
          Fault class <code className="rounded bg-sunken px-1 py-0.5 text-ink">{faultClass}</code>
          <span className="block">{faultMeanings[faultClass]}</span>
        </p>
      )}
      {isExplained && <Disclosure label="As JSON">{json}</Disclosure>}
    </div>
  )
}
