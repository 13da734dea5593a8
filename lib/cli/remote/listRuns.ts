import type { Client, RunSort, RunStatus, RunSummary } from "../../api/client.ts"
import { timeOf } from "./output.ts"
import { gather, type Paging, printPage } from "./pages.ts"
import type { Act } from "./perform.ts"
import { failureLine, waitLine } from "./words.ts"

interface Input extends Paging {
  readonly status: ReadonlyArray<RunStatus>
  readonly flow: string | undefined
  readonly search: string | undefined
  readonly rollbackOwed: boolean
  readonly sort: RunSort | undefined
}

const mostExplained = 200
const readAtOnce = 10

/** A list has only the kind of each failure, so its error takes a request of its own. */
const readFailures = async (client: Client, runs: ReadonlyArray<RunSummary>) => {
  const failed = runs.filter(({ status }) => status === "failed").slice(0, mostExplained)
  const lines = new Map<string, string | undefined>()
  // A run that cannot be read, as one deleted since, is still listed.
  const read = async ({ id }: RunSummary) =>
    lines.set(id, await client.getRunBrief(id).then(failureLine, () => undefined))
  for (let at = 0; at < failed.length; at += readAtOnce) await Promise.all(failed.slice(at, at + readAtOnce).map(read))
  return lines
}

const detailOf = ({ held, wait, fault, owedRollbacks, isUndoing }: RunSummary, failure: string | undefined) => {
  if (held) return held.through === undefined ? held.message : `held through ${held.through}: ${held.message}`
  if (isUndoing) return ["undoing its work", wait && `waits for ${waitLine(wait)}`].filter(Boolean).join(", ")
  if (wait) return `waits for ${waitLine(wait)}`
  const kind = fault === "unregistered" ? "an unclassified error" : fault
  // The error comes last, since a terminal cuts a long row short.
  return [owedRollbacks && "a rollback did not run", failure || kind].filter(Boolean).join(", ")
}

export const listRuns: Act<Input> = async (session, { status, flow, search, rollbackOwed, sort, ...paging }) => {
  // Quick pages keep each request short, however seldom the filter matches.
  const filter = {
    status: status.length > 0 ? status : undefined,
    flow,
    q: search,
    rollbackOwed: rollbackOwed || undefined,
    sort,
    quick: true
  }
  const page = await gather(paging, (query) => session.client.listRuns({ ...filter, ...query }))
  const failures = await readFailures(session.client, session.isJson ? [] : page.items)
  printPage(session, page, "such runs", () =>
    session.table(
      ["ID", "FLOW", "STATUS", "STARTED", "DETAIL"],
      page.items.map((run) => [
        run.id,
        run.flow,
        run.status,
        timeOf(run.createdAt),
        detailOf(run, failures.get(run.id))
      ])
    )
  )
}
