/** What a list shows of the runs that it has found. */
import { withReassignments } from "../queries/assignments.ts"
import { atOneMoment, query } from "../queries/query.ts"
import { runsByNo, type WaitRow } from "../queries/runs.ts"
import { indexedBy, integer, lookUp, selectRows, sql, tableOf, texts } from "../sql/index.ts"
import { isTroubled } from "./criteria.ts"

export type ShownWait = Pick<WaitRow, "id" | "runNo" | "name" | "reason" | "wakeAt" | "openedAt" | "childNo" | "detail">

/** The runs in the order given, and for each its soonest wait with `waitReason`, or else with its own. */
export const findListed = (nos: ReadonlyArray<number>, waitReason: string | undefined) =>
  atOneMoment(async (client) => {
    const byNo = await runsByNo(client, nos)
    const runs = nos.flatMap((no) => byNo.get(no) ?? [])
    const asked = runs
      .map((run) => ({ no: run.no, reason: waitReason ?? run.waitReason }))
      .filter(({ reason }) => reason !== null)
    const waits = await selectRows<ShownWait>(
      client,
      ["id", "runNo", "name", "reason", "wakeAt", "openedAt", "childNo", "detail"],
      sql`SELECT w.* FROM ${tableOf({ no: "bigint", reason: "text" }, asked)} AS asked ${lookUp(
        "Wait",
        "w",
        sql`w.id = (
        SELECT id FROM "Wait" ${indexedBy("Wait_open_idx")}
        WHERE state = 'open' AND reason = asked.reason AND "runNo" = asked.no
        ORDER BY "wakeAt" NULLS LAST, id LIMIT 1)`
      )}`
    )
    const held = runs.filter((run) => run.status === "quarantined").map((run) => run.no)
    return {
      runs,
      waits: new Map((await withReassignments(client, waits)).map((wait) => [wait.runNo, wait])),
      quarantine:
        held.length === 0
          ? []
          : await client.quarantine.findMany({ where: { runNo: { in: held } }, orderBy: { at: "asc" } }),
      related: await runsByNo(client, [...runs.map((run) => run.parentNo), ...waits.map((wait) => wait.childNo)])
    }
  })

/** How many runs of each flow are parked now, counted up to `most`. */
export const countParked = (flows: ReadonlyArray<string>, most: number) => {
  const count = (
    status: string
  ) => sql`(SELECT count(*) FROM (SELECT 1 FROM "Run" ${indexedBy("Run_flow_status_no_idx")}
    WHERE flow = named.value AND status = ${status} AND ${isTroubled} LIMIT ${integer(most)}) AS parked)`
  return query((client) =>
    selectRows<{ suspended: number; quarantined: number }>(
      client,
      ["suspended", "quarantined"],
      sql`SELECT ${count("suspended")} AS suspended, ${count("quarantined")} AS quarantined FROM ${texts(flows)} AS named`
    )
  )
}
