/** Reads what a quarantine or a resume means for the runs below a run. */
import type { Transaction } from "../database/Database.ts"
import { findDescendants } from "../quarantine/descendants.ts"
import { isAmong, listed, prepared } from "../sql/index.ts"
import { query } from "./query.ts"

const itemsStatement = prepared`SELECT COUNT(*) AS "count" FROM "Wait"
  WHERE "state" = 'open' AND "reason" = 'queue' AND "runNo" ${isAmong(listed)}`

/** How many items of durable queues these runs wait for. */
export const countQueueItems = async (client: Transaction, runNos: ReadonlyArray<number>): Promise<number> =>
  Number((await itemsStatement.query<{ count: number }>(client, runNos))[0]?.count ?? 0)

/** What an operator's quarantine of this run would hold beside the run itself. */
export const countFamily = (runNo: number) =>
  query(async (client) => {
    const open = (await findDescendants(client, runNo)).filter(({ isOpen }) => isOpen).map(({ no }) => no)
    return { descendants: open.length, queueItems: await countQueueItems(client, [runNo, ...open]) }
  })

/** Those of these runs that an ancestor holds, and for each whether it has a cause of its own too. */
export const findHeldByAncestor = (ids: ReadonlyArray<string>) =>
  query(async (client) => {
    const runs = await client.run.findMany({
      where: { id: { in: [...ids] }, status: "quarantined" },
      select: { no: true, id: true }
    })
    const rows = await client.quarantine.findMany({ where: { runNo: { in: runs.map(({ no }) => no) } } })
    return runs.flatMap(({ no, id }) => {
      const causes = rows.filter(({ runNo }) => runNo === no).map(({ cause }) => cause)
      return causes.includes("ancestor") ? [{ id, hasOwnCause: causes.length > 1 }] : []
    })
  })
