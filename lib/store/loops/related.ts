/** Reads what the items of loops have begun, without their values, for a search through a family of runs. */
import type { PrismaClient } from "../database/Database.ts"
import type { EntryRow } from "../history.ts"
import { parseEntry } from "../records.ts"
import { type ItemPlace, type Ranges, unfinishedOf } from "./model.ts"
import { readProgress, type RoundNo } from "./read.ts"

type Row = EntryRow & RoundNo

/** The loops whose finished items are not read, since nothing in those will run again. */
export interface Spared {
  readonly has: (loop: RoundNo & { readonly loopNo: number }) => boolean
  /** The finished items of those loops that are read all the same. */
  readonly but: ReadonlyArray<ItemPlace>
}

interface Search {
  readonly kinds: Array<string>
  /** It stops once it has more entries than this. */
  readonly room: number
  readonly spared: Spared | undefined
}

/** The entries and the awaited children of the loops that begin among `rows`, at any depth. */
export const readInLoops = async (client: PrismaClient, rows: ReadonlyArray<Row>, { kinds, room, spared }: Search) => {
  const loops = rows.filter(({ kind }) => kind === "loop")
  const entries: Array<Row> = []
  const awaited = []
  const sparedRounds = new Map<string, RoundNo>()
  for (const { runNo, round, seq: loopNo, data } of loops) {
    const { total } = parseEntry("loop", data)
    let ranges: Ranges = [[0, total]]
    if (spared?.has({ runNo, round, loopNo })) {
      const also = spared.but.flatMap((item) =>
        item.loopNo === loopNo ? [[item.itemNo, item.itemNo + 1] as const] : []
      )
      ranges = [...unfinishedOf(total, await readProgress(client, { runNo, round }, loopNo)), ...also]
      sparedRounds.set(`${runNo}/${round}`, { runNo, round })
    }
    for (const [from, until] of entries.length > room ? [] : ranges) {
      const where = { runNo, round, loopNo, itemNo: { gte: from, lt: until } }
      const found = await client.entry.findMany({
        where: { ...where, kind: { in: kinds } },
        select: { runNo: true, round: true, seq: true, kind: true, at: true, data: true, loopNo: true, itemNo: true },
        orderBy: [{ itemNo: "asc" }, { seq: "asc" }],
        take: room + 1
      })
      for (const row of found) {
        entries.push(row)
        if (row.kind === "loop") loops.push(row)
      }
      const select = { runNo: true, round: true, name: true, childNo: true, detail: true } as const
      awaited.push(
        await client.wait.findMany({ where: { ...where, childNo: { not: null } }, select, orderBy: { itemNo: "asc" } })
      )
    }
  }
  return { entries, awaited: awaited.flat(), sparedRounds: [...sparedRounds.values()] }
}
