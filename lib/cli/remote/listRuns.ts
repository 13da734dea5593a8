import type { RunSort, RunStatus } from "../../api/client.ts"
import { timeOf } from "./output.ts"
import { gather, type Paging, printPage } from "./pages.ts"
import type { Act } from "./perform.ts"
import { waitLine } from "./words.ts"

interface Input extends Paging {
  readonly status: ReadonlyArray<RunStatus>
  readonly flow: string | undefined
  readonly search: string | undefined
  readonly sort: RunSort | undefined
}

export const listRuns: Act<Input> = async (session, { status, flow, search, sort, ...paging }) => {
  // Quick pages keep each request short, however seldom the filter matches.
  const filter = { status: status.length > 0 ? status : undefined, flow, q: search, sort, quick: true }
  const page = await gather(paging, (query) => session.client.listRuns({ ...filter, ...query }))
  printPage(session, page, "such runs", () =>
    session.table(
      ["ID", "FLOW", "STATUS", "STARTED", "DETAIL"],
      page.items.map((run) => [
        run.id,
        run.flow,
        run.status,
        timeOf(run.createdAt),
        run.held?.message ?? (run.wait ? `waits for ${waitLine(run.wait)}` : run.fault)
      ])
    )
  )
}
