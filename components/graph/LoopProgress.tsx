import type { LoopCounts } from "../../lib/api/client.ts"
import { figure } from "../text/words.ts"
import { toneText } from "../ui/tone.ts"

const parts = [
  { name: "done", tone: "good", fill: "bg-good" },
  { name: "failed", tone: "bad", fill: "bg-bad" },
  { name: "running", tone: "active", fill: "bg-active" },
  { name: "waiting", tone: "waiting", fill: "bg-waiting" }
] as const

/** A loop's counts, as a bar and in words. */
export function LoopProgress({ counts }: { counts: LoopCounts }) {
  const { total, done } = counts
  const present = parts.filter(({ name }) => counts[name] > 0)
  return (
    <span className="block">
      <span aria-hidden className="mb-1 flex h-1.5 gap-px overflow-hidden rounded-full bg-line">
        {present.map(({ name, fill }) => (
          <span key={name} className={`min-w-1 ${fill}`} style={{ width: `${(100 * counts[name]) / total}%` }} />
        ))}
      </span>
      <span className="flex flex-wrap gap-x-2.5 text-xs/4 tabular-nums">
        <span>{total === 0 ? "The list is empty" : `${figure(done)} of ${figure(total)} done`}</span>
        {present
          .filter(({ name }) => name !== "done")
          .map(({ name, tone }) => (
            <span key={name} className={toneText[tone]}>
              {" "}
              {figure(counts[name])} {name}
            </span>
          ))}
      </span>
    </span>
  )
}
