import { useMutation, useQuery } from "@tanstack/react-query"
import { Square, X } from "lucide-react"
import type { BulkCommand } from "../../../lib/api/client.ts"
import { api } from "../../data/api.ts"
import { Loaded } from "../../data/Loaded.tsx"
import { queries } from "../../data/queries.ts"
import { RequestError } from "../../data/RequestError.tsx"
import { count, figure } from "../../text/words.ts"
import { Button } from "../../ui/Button.tsx"
import { Section } from "../../ui/Card.tsx"
import { bulkActions } from "./actions.ts"
import { BulkResults } from "./BulkResults.tsx"

const endings: Partial<Record<BulkCommand["state"], string>> = {
  stopped: "It was stopped before the rest.",
  interrupted: "The server could not finish it. Check the runs that have no result before you give it again."
}

const summary = ({ action, state, total, done, refused }: BulkCommand) => {
  if (state === "selecting") return `Finding the runs: ${figure(total)} so far`
  const words = bulkActions[action]
  if (state === "running") return `${words.doing}: ${figure(done + refused)} of ${count(total, "run")}`
  const leftAlone = refused > 0 && `${figure(refused)} left alone.`
  return [`${words.done} ${figure(done)} of ${count(total, "run")}.`, leftAlone, endings[state]]
    .filter(Boolean)
    .join(" ")
}

function Progress({ bulk }: { bulk: BulkCommand }) {
  const stop = useMutation({ mutationFn: () => api.stopBulk(bulk.id) })
  const share = (part: number) => ({ width: `${(100 * part) / Math.max(1, bulk.total)}%` })
  return (
    <div className="space-y-2">
      <div className="flex min-h-7 items-center justify-between gap-3">
        <output className="font-medium tabular-nums">{summary(bulk)}</output>
        {bulk.finishedAt === undefined && (
          <Button size="sm" icon={Square} busy={stop.isPending || stop.isSuccess} onClick={() => stop.mutate()}>
            Stop
          </Button>
        )}
      </div>
      <div
        aria-hidden="true"
        className="flex h-1.5 overflow-hidden rounded-full bg-sunken *:motion-safe:transition-[width]"
      >
        <div className="bg-chart-good" style={share(bulk.done)} />
        <div className="bg-waiting" style={share(bulk.refused)} />
      </div>
      <RequestError title="It was not stopped" error={stop.error} />
    </div>
  )
}

/** How far a bulk command has got, and what became of each run. The command goes on if this is closed. */
export function BulkReport({ id, onClose }: { id: string; onClose: () => void }) {
  const query = useQuery(queries.bulk(id))
  const close = <Button variant="ghost" size="icon" icon={X} aria-label="Close the report" onClick={onClose} />
  return (
    <Section title={`Bulk ${query.data?.action ?? "command"}`} aside={close}>
      <Loaded query={query} what="the command" notFound={<p>There is no report of it. Reports are kept for a week.</p>}>
        {(bulk) => (
          <>
            <Progress bulk={bulk} />
            <BulkResults bulk={bulk} />
          </>
        )}
      </Loaded>
    </Section>
  )
}
