import type { RunSort, RunStatus, RunSummary } from "../../api/client.ts"
import { timeOf } from "./output.ts"
import { gather, type Paging, printPage } from "./pages.ts"
import type { Act } from "./perform.ts"
import { waitLine } from "./words.ts"

interface Input extends Paging {
  readonly status: ReadonlyArray<RunStatus>
  readonly flow: string | undefined
  readonly search: string | undefined
  readonly rollbackOwed: boolean
  readonly sort: RunSort | undefined
}

const detailOf = ({ held, wait, fault, owedRollbacks, isUndoing }: RunSummary) => {
  if (held) return held.through === undefined ? held.message : `held through ${held.through}: ${held.message}`
  if (isUndoing) return ["undoing its work", wait && `waits for ${waitLine(wait)}`].filter(Boolean).join(", ")
  if (wait) return `waits for ${waitLine(wait)}`
  return [fault, owedRollbacks && "a rollback did not run"].filter(Boolean).join(", ")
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
  printPage(session, page, "such runs", () =>
    session.table(
      ["ID", "FLOW", "STATUS", "STARTED", "DETAIL"],
      page.items.map((run) => [run.id, run.flow, run.status, timeOf(run.createdAt), detailOf(run)])
    )
  )
}
