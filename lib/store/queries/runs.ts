/** Reads runs. Lists touch only the Run table. */
import type { Transaction } from "../database/Database.ts"
import { hasEnded } from "../entries.ts"
import type { Quarantine, Run, Wait } from "../generated/sqlite/client.ts"
import { atomically, query } from "./query.ts"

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
  query(async (client) => [...(await runsByNo(client, nos)).values()].map((run) => run.id))

export interface RunFilter {
  readonly status?: string | undefined
  readonly flow?: string | undefined
  /** Part of an id or key. */
  readonly text?: string | undefined
}

const maxBatches = 20

/** Up to `limit` runs older than `before`, newest first. `next` is the `before` of the following page. */
export const findRuns = ({ status, flow, text }: RunFilter, limit: number, before: number | undefined) =>
  query(async (client) => {
    const OR = text === undefined ? undefined : [{ id: { contains: text } }, { key: { contains: text } }]
    // `contains` takes % and _ for wildcards, so it only narrows the search.
    const holdsText = (run: Run) =>
      text === undefined || [run.id, run.key].some((field) => field?.toLowerCase().includes(text.toLowerCase()))

    const found: Array<Run> = []
    let next = before
    for (let batch = 0; batch < maxBatches && found.length <= limit; batch++) {
      const take = batch === 0 ? limit + 1 : 500
      const where = { status, flow, OR, no: { lt: next } }
      const rows = await client.run.findMany({ where, orderBy: { no: "desc" }, take })
      found.push(...rows.filter(holdsText))
      next = rows[take - 1]?.no
      if (next === undefined) break
    }
    const runs = found.slice(0, limit)
    const parentNos = runs.map((run) => run.parentNo)
    return { runs, parents: await runsByNo(client, parentNos), next: found.length > limit ? runs.at(-1)!.no : next }
  })

/** A run with the rows around it, all from one moment. Its waits and children stop at `limit`. */
export const findRunRecord = (id: string, limit: number) =>
  atomically(async (client) => {
    const run = await runById(client, id)
    if (run === undefined) return undefined
    const { no: runNo, round } = run
    const opening = (round: number) => ({ runNo_round_seq: { runNo, round, seq: 0 } })
    const awaited = { runNo, round, state: "open", reason: { not: null } }

    const first = await client.entry.findUnique({ where: opening(0) })
    const waits = await client.wait.findMany({ where: awaited, orderBy: { id: "asc" }, take: limit })
    const children = await client.run.findMany({ where: { parentNo: runNo }, orderBy: { no: "asc" }, take: limit })
    return {
      run,
      first,
      current: round === 0 ? first : await client.entry.findUnique({ where: opening(round), select: { data: true } }),
      end: hasEnded(run.status)
        ? await client.entry.findFirst({ where: { runNo, round, kind: "end" }, orderBy: { seq: "desc" } })
        : null,
      waits,
      waitCount: waits.length < limit ? waits.length : await client.wait.count({ where: awaited }),
      children,
      childCount: children.length < limit ? children.length : await client.run.count({ where: { parentNo: runNo } }),
      quarantine: await client.quarantine.findMany({ where: { runNo }, orderBy: { at: "asc" } }),
      related: await runsByNo(client, [run.parentNo, ...waits.map((wait) => wait.childNo)])
    }
  })

export const findQuarantine = (runNo: number) => query((client) => client.quarantine.findMany({ where: { runNo } }))
