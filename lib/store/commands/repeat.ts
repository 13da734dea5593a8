/** A person's decision about steps that are held because they may repeat an earlier call. */
import type { Transaction } from "../database/Database.ts"
import type { EarlierStep, HeldStep, QuarantineDetail } from "../entries.ts"
import { allowRepeats } from "../irreversibleCalls.ts"
import { parseEntry } from "../records.ts"
import type { News } from "../write/changes.ts"
import { audit, lockLiveRun, type Stamp } from "./audit.ts"
import { liftOwnCauses } from "./quarantine.ts"

/** `run` lets the step run. `reuse` gives it the result of the earlier call. */
export type RepeatChoice = "run" | "reuse"

/** The value of the wait that holds a decision until the run's driver comes to the step. */
export interface RepeatDecision extends Pick<HeldStep, "inputDigest"> {
  readonly decision: RepeatChoice
  readonly earlier: EarlierStep
  readonly by: string
}

export const repeatWaitName = (stepKey: string): string => `Repeat/${stepKey}`

const hasSucceeded = async (tx: Transaction, { runNo, round, key }: EarlierStep) => {
  const outcomes = await tx.entry.findMany({
    where: { runNo, round, kind: "outcome", data: { startsWith: JSON.stringify({ key }).slice(0, -1) } },
    select: { data: true }
  })
  return outcomes.some(({ data }) => parseEntry("outcome", data).ok)
}

export const decideRepeat =
  (runId: string, keys: ReadonlyArray<string>, decision: RepeatChoice, stamp: Stamp & { readonly actor: string }) =>
  async (tx: Transaction, news: News) => {
    const run = await lockLiveRun(tx, runId)
    if (typeof run === "string") return run
    const where = { runNo_cause: { runNo: run.no, cause: "may_repeat" } }
    const held = await tx.quarantine.findUnique({ where })
    const detail = held ? (JSON.parse(held.detail) as QuarantineDetail) : undefined
    const steps = detail?.steps?.filter(({ key }) => keys.includes(key)) ?? []
    if (steps.length === 0 || steps.length < new Set(keys).size) return "step_not_held"
    for (const { earlier } of decision === "reuse" ? steps : []) {
      if (!(await hasSucceeded(tx, earlier!))) return "no_earlier_result"
    }

    for (const { key, action, inputDigest, earlier } of steps) {
      const value: RepeatDecision = { decision, inputDigest, earlier: earlier!, by: stamp.actor }
      const wait = { runNo: run.no, round: run.round, name: repeatWaitName(key) }
      const exit = JSON.stringify({ _tag: "Success", value })
      const done = { state: "done", exit, settledAt: stamp.at, settledRank: 0, settledBy: stamp.actor }
      await tx.wait.upsert({ where: { runNo_round_name: wait }, create: { ...wait, ...done }, update: done })
      // Any later call of the action would be held for the same reason, and the person has dealt with that.
      if (earlier!.hasOtherInput) await allowRepeats(tx, [{ runId: earlier!.runId, keys: [earlier!.key] }])
      await audit(tx, stamp, "decide_repeat", runId, { step: key, action, decision })
    }

    news.changed.add(run.no)
    const rest = detail!.steps!.filter((step) => !steps.includes(step))
    if (rest.length > 0)
      await tx.quarantine.update({ where, data: { detail: JSON.stringify({ ...detail, steps: rest }) } })
    else if ((await tx.quarantine.count({ where: { runNo: run.no } })) > 1) await tx.quarantine.delete({ where })
    else await liftOwnCauses(tx, run, stamp.at, news)
    return undefined
  }
