/** Irreversible attempts whose outcome nobody knows, and a person's decision about one. */
import type { Transaction } from "../database/Database.ts"
import type { AttemptData, QuarantineDetail } from "../entries.ts"
import { type ItemPlace, itemPlaceOf } from "../loops/model.ts"
import { nextOwnEntry } from "../loops/read.ts"
import { parseEntry } from "../records.ts"
import type { NewEntry, News } from "../write/changes.ts"
import { audit, lockRun, type Stamp } from "./audit.ts"
import { liftOwnCauses } from "./quarantine.ts"
import { type Expected, hasMoved } from "./state.ts"

/** The latest entry of each step whose last word is `unknown`, by step key. */
export const unknownSteps = async (tx: Pick<Transaction, "entry">, runNo: number) => {
  const marks = await tx.entry.findMany({ where: { runNo, kind: "unknown" }, select: { round: true, seq: true } })
  const unknown = new Map<string, { readonly round: number; readonly data: AttemptData; readonly item?: ItemPlace }>()
  for (const round of new Set(marks.map((mark) => mark.round))) {
    const later = await tx.entry.findMany({
      where: {
        runNo,
        round,
        seq: { gte: Math.min(...marks.filter((mark) => mark.round === round).map(({ seq }) => seq)) },
        kind: { in: ["unknown", "started", "outcome", "cleared"] }
      },
      orderBy: { seq: "asc" },
      select: { kind: true, data: true, loopNo: true, itemNo: true }
    })
    for (const entry of later) {
      const data = parseEntry("started", entry.data)
      if (entry.kind === "unknown") unknown.set(data.key, { round, data, item: itemPlaceOf(entry) })
      else unknown.delete(data.key)
    }
  }
  return unknown
}

/** `marked` are the steps that this same commit marks, whose entries are written last. */
export const countUnknown = (runNo: number, marked: ReadonlyArray<string>) => async (tx: Transaction, news: News) => {
  const unknownOutcomes = new Set([...(await unknownSteps(tx, runNo)).keys(), ...marked]).size
  await tx.run.update({ where: { no: runNo }, data: { unknownOutcomes } })
  news.changed.add(runNo)
}

export interface Ruling {
  readonly name: string
  readonly entry: (attempt: AttemptData) => Pick<NewEntry, "kind" | "data" | "exit">
}

export const decide =
  (runId: string, key: string, ruling: Ruling, stamp: Stamp, expected?: Expected) =>
  async (tx: Transaction, news: News) => {
    const run = await lockRun(tx, runId)
    if (!run) return "run_not_found"
    const runNo = run.no
    const step = (await unknownSteps(tx, runNo)).get(key)
    if (!step) return "outcome_known"
    if (await hasMoved(tx, run, expected)) return "run_moved"
    // Only a run's driver may add to its journal.
    if (run.owner !== null) return "run_busy"

    const place = { ...(await nextOwnEntry(tx, { runNo, round: step.round })), ...step.item }
    await tx.entry.create({
      data: { runNo, round: step.round, ...place, at: stamp.at, ...ruling.entry(step.data) }
    })
    await countUnknown(runNo, [])(tx, news)
    await audit(tx, stamp, "decide", runId, { step: key, action: step.data.action, decision: ruling.name })

    const where = { runNo_cause: { runNo, cause: "outcome_unknown" } }
    const held = await tx.quarantine.findUnique({ where })
    if (!held) return undefined
    const detail = JSON.parse(held.detail) as QuarantineDetail
    const steps = detail.steps?.filter((other) => other.key !== key) ?? []
    if (steps.length > 0) await tx.quarantine.update({ where, data: { detail: JSON.stringify({ ...detail, steps }) } })
    else if ((await tx.quarantine.count({ where: { runNo } })) > 1) await tx.quarantine.delete({ where })
    else await liftOwnCauses(tx, run, stamp.at, news)
    return undefined
  }
