/** Moving a parked run to another plan. */
import type { Transaction } from "../database/Database.ts"
import type { EntryData, Json, KeptAnswer } from "../entries.ts"
import type { Moves } from "../loops/model.ts"
import { nextOwnEntry } from "../loops/read.ts"
import { findWait } from "../queries/answers.ts"
import { wake } from "../status/index.ts"
import { cancelAttached } from "../write/cancel.ts"
import type { News, WaitState } from "../write/changes.ts"
import { audit, lockLiveRun, type Stamp } from "./audit.ts"
import { liftOwnCauses } from "./quarantine.ts"
import { type Expected, hasMoved } from "./state.ts"

export interface Transfer {
  /** What the run is to name as the code that last drove it. */
  readonly code: string
  readonly plan: { readonly digest: string; readonly graph: string }
  /** Where the kept loops go. A round that has begun no loop has none. */
  readonly loops: Moves | undefined
  readonly carried: EntryData["carried"]
  readonly guarded: EntryData["adopted"]["guarded"]
  /** What a wait of the round becomes. It keeps its row, and so a question keeps its link. */
  readonly moveWait: (wait: WaitState, at: number) => WaitState
  /** The verdicts of decided joins, under their new names. */
  readonly verdicts: ReadonlyArray<WaitState>
  /** The children that are left behind. */
  readonly abandoned: ReadonlyArray<number>
  /** The answers that are to stand for another wording, by their waits. They may be of other rounds and runs. */
  readonly keptAnswers: ReadonlyArray<{ runNo: number; round: number; name: string; kept: KeptAnswer }>
}

export const withKept = (detail: string | null, kept: KeptAnswer): string =>
  JSON.stringify({ ...(JSON.parse(detail ?? "{}") as object), kept })

type Signed = Stamp & { readonly actor: string }

export const entriesOf = ({ plan, loops, carried, guarded }: Transfer, firstSeq: number, { at, actor }: Signed) => {
  const entries = {
    plan: { digest: plan.digest, loops },
    adopted: { by: actor, guarded },
    carried
  } satisfies Partial<EntryData>
  return Object.entries(entries).map(([kind, data], n) => ({ seq: firstSeq + n, kind, at, data: JSON.stringify(data) }))
}

const moveWaits = async (
  tx: Transaction,
  where: { runNo: number; round: number },
  transfer: Transfer,
  at: number,
  news: News
) => {
  const children = new Set(transfer.abandoned)
  for (const wait of await tx.wait.findMany({ where })) {
    const { name, state, dueAt, settledAt, detail } = transfer.moveWait(wait, at)
    if (name === wait.name && state === wait.state && detail === wait.detail) continue
    await tx.wait.update({ where: { id: wait.id }, data: { name, state, dueAt, settledAt, detail } })
    if (state !== wait.state && wait.childNo !== null) children.add(wait.childNo)
  }
  await tx.wait.createMany({ data: transfer.verdicts.map((verdict) => ({ ...verdict, ...where })) })
  const abandoned = [...children].map((childNo) => [where.runNo, childNo] as const)
  await cancelAttached(tx, abandoned, at, news)
}

export const adopt =
  (id: string, expected: Expected, transfer: Transfer, detail: Json, stamp: Signed) =>
  async (tx: Transaction, news: News) => {
    const run = await lockLiveRun(tx, id)
    if (typeof run === "string") return run
    // Only a run's driver may add to its journal.
    if (run.owner !== null || (await hasMoved(tx, run, expected))) return "run_moved"
    const where = { runNo: run.no, round: run.round }
    const { digest, graph } = transfer.plan
    const plan = { digest, graph, storedAt: stamp.at }
    await tx.plan.upsert({ where: { digest }, create: plan, update: plan })
    const { seq, ...place } = await nextOwnEntry(tx, where)
    await tx.entry.createMany({ data: entriesOf(transfer, seq, stamp).map((row) => ({ ...row, ...where, ...place })) })
    await moveWaits(tx, where, transfer, stamp.at, news)
    for (const { runNo, round, name, kept } of transfer.keptAnswers) {
      const wait = await findWait(tx, runNo, round, name)
      if (wait) await tx.wait.update({ where: { id: wait.id }, data: { detail: withKept(wait.detail, kept) } })
    }

    await tx.run.update({ where: { no: run.no }, data: { code: transfer.code } })
    await tx.quarantine.deleteMany({ where: { runNo: run.no, cause: "plan_changed" } })
    if (await tx.quarantine.count({ where: { runNo: run.no } })) await wake(tx, [run.no], stamp.at, news)
    else await liftOwnCauses(tx, run, stamp.at, news)
    await audit(tx, stamp, "adopt", id, detail)
    return undefined
  }
