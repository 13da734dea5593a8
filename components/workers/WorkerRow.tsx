import { clsx } from "clsx"
import { CircleCheck, LoaderCircle, LogOut, WifiOff } from "lucide-react"
import type { Worker } from "../../lib/api/client.ts"
import { count, figure } from "../text/words.ts"
import type { Look } from "../ui/Badge.tsx"
import { BadgedRow } from "../ui/BadgedRow.tsx"
import { Disclosure } from "../ui/Disclosure.tsx"
import { Ago } from "../ui/Time.tsx"

const looks: Record<Worker["state"], Look> = {
  starting: { label: "Starting", icon: LoaderCircle, tone: "active", spins: true },
  working: { label: "Working", icon: CircleCheck, tone: "good" },
  draining: { label: "Stopping", icon: LogOut, tone: "waiting" },
  silent: { label: "Silent", icon: WifiOff, tone: "bad" }
}

/** A run that waits in memory for another lends its place, so `active` may pass `capacity`. */
function Load({ active, capacity }: Worker) {
  const isFull = active >= capacity
  return (
    <div className="w-full space-y-1.5 sm:w-48">
      <p className="flex justify-between text-xs tabular-nums">
        <span>
          {figure(active)} of {count(capacity, "place")}
        </span>
        {isFull && <span className="font-medium text-waiting">Full</span>}
      </p>
      <div className="h-1.5 overflow-hidden rounded-full bg-line">
        <div
          className={clsx("h-full", isFull ? "bg-waiting" : "bg-active", active > 0 && "min-w-1")}
          style={{ width: `${Math.min(100, (100 * active) / capacity)}%` }}
        />
      </div>
    </div>
  )
}

function FlowNames({ label, flows }: { label: string; flows: ReadonlyArray<string> }) {
  return (
    <ul aria-label={label} className="flex flex-wrap gap-1">
      {flows.map((flow) => (
        <li key={flow} className="rounded bg-sunken px-1.5 py-0.5 text-xs">
          {flow}
        </li>
      ))}
    </ul>
  )
}

/** `allFlows` are those of every working process. What one of them lacks is how a deploy shows. */
export function WorkerRow({ worker, allFlows }: { worker: Worker; allFlows: ReadonlyArray<string> }) {
  const { host, pid, state, flows, capacity, startedAt, seenAt, isSelf } = worker
  const lacking = state === "working" ? allFlows.filter((flow) => !flows.includes(flow)) : []
  return (
    <BadgedRow look={looks[state]} end={capacity > 0 && <Load {...worker} />}>
      <h2 className="font-medium">
        {host} <span className="font-normal text-muted">process {pid}</span>
      </h2>
      <p className="text-xs text-muted">
        Started <Ago at={startedAt} />
        {isSelf && " · serves this page"}
      </p>
      {state === "silent" && (
        <p className="text-bad">
          Last heard from <Ago at={seenAt} />. Unless it comes back, the others take over its runs.
        </p>
      )}
      {state === "draining" && <p className="text-muted">It finishes its steps in flight, and takes no more runs.</p>}
      {flows.length > 0 && (
        <Disclosure label={`${count(flows.length, "flow")}${lacking.length > 0 ? ` of ${allFlows.length}` : ""}`}>
          <FlowNames label="Its flows" flows={flows} />
          {lacking.length > 0 && <p className="text-xs text-muted">Only other workers have {lacking.join(", ")}.</p>}
        </Disclosure>
      )}
      {flows.length === 0 && state === "working" && <p className="text-xs text-muted">It has no flows.</p>}
    </BadgedRow>
  )
}
