/** Reads the rounds in which a run has undone its work. */
import type { PrismaClient } from "../database/Database.ts"
import type { EntryData, Undoing } from "../entries.ts"
import { parseEntry } from "../records.ts"
import type { RunRow } from "./runs.ts"

/** An undo that has begun. */
export interface BegunUndo extends Omit<Undoing, "after" | "ending"> {
  readonly node: string
  /** The round that runs it. */
  readonly ownRound: number
  /** How it ended, if it has. */
  readonly undone: EntryData["undone"] | undefined
}

/** The last round that ran the flow's own plan. Any later one is for an undo. */
export const lastPlanRound = ({ undoAfter, round }: Pick<RunRow, "undoAfter" | "round">): number => undoAfter ?? round

/** All of them, or those that `ownRounds` run, in order. It reads nothing for a run that has had none. */
export const findBegunUndos = async (
  client: Pick<PrismaClient, "entry">,
  { no: runNo, undoAfter }: Pick<RunRow, "no" | "undoAfter">,
  ownRounds?: ReadonlyArray<number>
): Promise<ReadonlyArray<BegunUndo>> => {
  if (undoAfter === null) return []
  const rows = await client.entry.findMany({
    where: { runNo, round: { gt: undoAfter, in: ownRounds && [...ownRounds] }, kind: { in: ["round", "undone"] } },
    select: { round: true, kind: true, data: true },
    orderBy: [{ round: "asc" }, { seq: "asc" }]
  })
  const ends = new Map(rows.flatMap(({ round, kind, data }) => (kind === "undone" ? [[round, data] as const] : [])))
  return rows.flatMap(({ round: ownRound, kind, data }) => {
    const { round, node, action, undoAction } = (kind === "round" && parseEntry(kind, data).undoing) || {}
    const undone = ends.has(ownRound) ? parseEntry("undone", ends.get(ownRound)!) : undefined
    if (round === undefined || node === undefined || undone?.how === "not_owed") return []
    return [{ round, node, action, undoAction, ownRound, undone }]
  })
}
