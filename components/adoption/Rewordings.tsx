import type { MappedStep } from "../../lib/api/client.ts"
import { Wording } from "../tasks/Wording.tsx"

const sides = [
  ["was", "What was answered"],
  ["now", "What the new plan asks"]
] as const

/** Each question that a step had answered, beside what the loaded code would ask in its place. */
export function Rewordings({ step: { reworded = [] } }: { step: MappedStep }) {
  return reworded.map((question, position) => (
    <div key={position} className="grid w-full gap-2 sm:grid-cols-2">
      {sides.map(([side, title]) => (
        <section key={side} aria-label={title} className="min-w-0 space-y-1.5 rounded-md border p-3">
          <h3 className="text-xs font-medium text-muted">{title}</h3>
          <Wording {...question[side]} />
        </section>
      ))}
    </div>
  ))
}
