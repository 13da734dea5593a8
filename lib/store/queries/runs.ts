/** Reads runs by id or number. */
import type { Transaction } from "../database/Database.ts"
import type { Quarantine, Run, Wait } from "../generated/sqlite/client.ts"
import { lookUp, numbers, selectColumn, sql } from "../sql/index.ts"
import { withReassignments } from "./assignments.ts"
import { atOneMoment, query } from "./query.ts"

export type { Quarantine as QuarantineRow, Run as RunRow, Wait as WaitRow }

/** The runs with these numbers. Nulls and unknown numbers are passed over. */
export const runsByNo = async (client: Transaction, nos: ReadonlyArray<number | null>) => {
  const wanted = [...new Set(nos.filter((no) => no !== null))]
  const rows = wanted.length === 0 ? [] : await client.run.findMany({ where: { no: { in: wanted } } })
  return new Map(rows.map((row) => [row.no, row]))
}

const runById = async (client: Transaction, id: string) => {
  const run = await client.run.findUnique({ where: { id } })
  // The driver mends text that is not well formed, which must not reach another run.
  return run?.id === id ? run : undefined
}

export const findRun = (id: string) => query((client) => runById(client, id))

export const findRunIds = (nos: ReadonlyArray<number>) =>
  query((client) =>
    selectColumn<string>(
      client,
      "id",
      sql`SELECT r.id FROM ${numbers(nos)} AS n ${lookUp("Run", "r", sql`r.no = n.value`)} ORDER BY n.place`
    )
  )

/** A run with the rows around it, all from one moment. Its waits and children stop at `limit`. */
export const findRunRecord = (id: string, limit: number) =>
  atOneMoment(async (client) => {
    const run = await runById(client, id)
    if (run === undefined) return undefined
    const { no: runNo, round } = run
    const awaited = { runNo, round, state: "open", reason: { not: null } }

    const waits = await client.wait.findMany({ where: awaited, orderBy: { id: "asc" }, take: limit })
    const children = await client.run.findMany({ where: { parentNo: runNo }, orderBy: { no: "asc" }, take: limit })
    return {
      run,
      current: await client.entry.findUnique({
        where: { runNo_round_seq: { runNo, round, seq: 0 } },
        select: { data: true }
      }),
      waits: await withReassignments(client, waits),
      waitCount: waits.length < limit ? waits.length : await client.wait.count({ where: awaited }),
      children,
      childCount: children.length < limit ? children.length : await client.run.count({ where: { parentNo: runNo } }),
      quarantine: await client.quarantine.findMany({ where: { runNo }, orderBy: { at: "asc" } }),
      related: await runsByNo(client, [run.parentNo, ...waits.map((wait) => wait.childNo)])
    }
  })

export const findQuarantine = (runNo: number) => query((client) => client.quarantine.findMany({ where: { runNo } }))

/** The ids of a flow's runs, oldest first. */
export const findRunsOfFlow = (flow: string) =>
  query(async (client) => {
    const runs = await client.run.findMany({ where: { flow }, orderBy: { no: "asc" }, select: { id: true } })
    return runs.map(({ id }) => id)
  })
