/** Reads a run's journal. Values can be large, so they are read apart, one at a time. */
import { query } from "./query.ts"

/** One round's entries in order, without their values. */
export const findEntries = (runNo: number, round: number) =>
  query((client) =>
    client.entry.findMany({
      where: { runNo, round },
      select: { seq: true, kind: true, at: true, data: true },
      orderBy: { seq: "asc" }
    })
  )

/** One of an entry's values, with the `data` that holds its masks. */
export const findValue = (runNo: number, round: number, seq: number, column: "input" | "exit") =>
  query(async (client) => {
    const row = await client.entry.findUnique({
      where: { runNo_round_seq: { runNo, round, seq } },
      select: { data: true, input: column === "input", exit: column === "exit" }
    })
    return row === null ? undefined : { data: row.data, text: row[column] }
  })

export const findPlans = (digests: ReadonlyArray<string>) =>
  query((client) => client.plan.findMany({ where: { digest: { in: [...digests] } } }))

/** The latest rounds in which an outcome became unknown or a cleanup was lost. */
export const findTroubledRounds = (runNo: number, limit: number) =>
  query(async (client) => {
    const groups = await client.entry.groupBy({
      by: ["round"],
      where: { runNo, kind: { in: ["unknown", "cleanup_lost"] } },
      orderBy: { round: "desc" },
      take: limit
    })
    return groups.map((group) => group.round)
  })

/** Whether any step of the round has ever backed off. */
export const hasBackedOff = (runNo: number, round: number) =>
  query(async (client) => {
    const where = { runNo, round, kind: "outcome", data: { contains: '"retryAt":' } }
    return (await client.entry.findFirst({ where, select: { seq: true } })) !== null
  })
