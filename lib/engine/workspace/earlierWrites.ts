/** Before a step uses a workspace, this keeps or undoes the writes that earlier attempts left unfinished there. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { CurrentOrdinal, EnclosingAttempts } from "../../flow/Action/context.ts"
import { keyOf } from "../../flow/Action/keys.ts"
import { type Attempt, lastAttempt } from "../../store/history.ts"
import { forgetWrites, markWriteLost, type WorkspaceWrite } from "../../store/workspace/writes.ts"
import { awaitConsent } from "../runtime/round/checkRecord.ts"
import { isSuccess, type Round, stepRef } from "../runtime/round/Round.ts"
import type { Dispatch } from "../runtime/step/identify.ts"
import { SnapshotFailed } from "../values/errors.ts"
import { attemptOf, ofSameStep, type WriteLog } from "./WriteLog.ts"

const belongsTo = ({ address }: Round, write: WorkspaceWrite) =>
  write.runNo === address.lease.runNo && write.round === address.ordinal

/** The round or the open item of a loop that made the write, if this drive has it. */
const holderOf = (round: Round, write: WorkspaceWrite) =>
  belongsTo(round, write) ? round.top.holderOf(write.step) : undefined

/** Keeps a write if its attempt succeeded or will be resumed. Otherwise undoes it, if the step is compensable. */
export const settleWrite = Effect.fnUntraced(function* (writeLog: WriteLog, write: WorkspaceWrite, isWanted = true) {
  const attempt = attemptOf(write, yield* writeLog.historyOf(write))
  if (isSuccess(attempt) || (attempt?.state === "suspended" && isWanted)) return yield* writeLog.end(write)
  if (attempt?.data.tier !== "compensable") return yield* writeLog.commit(forgetWrites([write]))
  yield* writeLog.rollBack(write, attempt.state === "outcome" ? "retries" : isWanted ? "resumes" : "none")
})

/** Whether an operator has seen the damaged snapshot and resumed the run. If not, this quarantines it. */
const isDamageAccepted = (round: Round, write: WorkspaceWrite, { message: why }: SnapshotFailed): boolean => {
  const consent = `Consent/evidence/workspace/${write.step}#${write.attempt}`
  if (round.waits.isDone(consent)) return true
  const step = stepRef(round.top.holderOf(write.step)!.history.steps.get(write.step)!)
  awaitConsent(round, consent, step.action)
  const message =
    `The workspace cannot be put back as it was before "${step.action}": ${why}. ` +
    "Restore that from a backup, or resume to let the step fail. It will not run again by itself."
  round.halt({ cause: "evidence_corrupt", message, steps: [step] })
  return false
}

/** A step that lost a race while it was suspended is never entered again. */
const hasLostRace = (round: Round, write: WorkspaceWrite) => {
  const holder = holderOf(round, write)
  const attempt = holder && attemptOf(write, holder.history)
  if (!holder || attempt?.state !== "suspended" || attempt.data.tier !== "compensable") return false
  const { nodeId } = holder.history.steps.get(write.step)!
  return holder.isAbandonedItem || (nodeId !== undefined && holder.nodes.stateOf(nodeId) === "skipped")
}

/** Settles the writes of every step but `key`. Returns false if the run has been halted instead. */
export const settleOtherWrites = Effect.fnUntraced(function* (writeLog: WriteLog, round: Round, key: string) {
  const needsSettling = (write: WorkspaceWrite) =>
    !write.lost &&
    !writeLog.workspace.isUnderWay(write.id) &&
    (write.after === null || hasLostRace(round, write)) &&
    !(belongsTo(round, write) && write.step === key)
  for (let write: WorkspaceWrite | undefined; (write = (yield* writeLog.all()).find(needsSettling));) {
    const result = yield* Effect.result(settleWrite(writeLog, write, !hasLostRace(round, write)))
    if (result._tag === "Success") continue
    const holder = holderOf(round, write)
    const mustAsk = holder && !isSuccess(attemptOf(write, holder.history))
    if (mustAsk && !isDamageAccepted(round, write, result.failure)) return false
    yield* writeLog.commit(markWriteLost(write.id))
  }
  return true
})

/** Picks the writes of the steps that this `Action.retry` will run again. Under nested retries that is unknown. */
const retriedWith = ({ round, services, enclosing }: Dispatch, earlier: Attempt) => {
  const slot = Context.get(services, CurrentOrdinal)
  if (Context.get(services, EnclosingAttempts).length > 1) return () => false
  const keys = new Set(
    [...(slot?.values ?? [])].flatMap(([parentScope, ordinals]) =>
      ordinals.map((ordinal) => keyOf({ runId: round.executionId, parentScope, ordinal, tier: "compensable" }))
    )
  )
  return (write: WorkspaceWrite) => {
    const step = round.history.steps.get(write.step)
    const data = step && lastAttempt(step).data
    if (data?.tier !== "compensable" || data.pass !== earlier.data.pass || data.parent !== enclosing?.key) return false
    return slot ? keys.has(data.key) : enclosing !== undefined
  }
}

/** Undoes the step's earlier attempts. Returns `lost` if the snapshot is damaged and an operator has accepted that. */
export const undoEarlierAttempts = Effect.fnUntraced(function* (
  writeLog: WriteLog,
  dispatch: Dispatch,
  attempt: number
) {
  const { round, key } = dispatch
  const all = (yield* writeLog.all()).filter((write) => belongsTo(round, write))
  const own = all.filter(({ step }) => step === key)
  const last = own.at(-1)
  if (!last) return "clear"
  const earlier = attemptOf(last, round.history)

  const clear = Effect.gen(function* () {
    if (earlier?.state === "suspended" || dispatch.action.tier !== "compensable") {
      return last.after === null && !last.lost ? yield* settleWrite(writeLog, last) : undefined
    }
    if (own.some(({ lost }) => lost)) {
      const message = "its snapshot was damaged, and other steps have written there since"
      return yield* new SnapshotFailed({ message })
    }
    if (earlier && isSuccess(earlier)) {
      // Later steps of the failed try built on this one's files, so they are undone first.
      const isRetried = retriedWith(dispatch, earlier)
      const later = all.filter((write) => write.position > last.position && !ofSameStep(write, last))
      for (const write of later.toReversed()) {
        if (isRetried(write) && !write.lost && !writeLog.workspace.isUnderWay(write.id))
          yield* writeLog.rollBack(write, "retries")
      }
    }
    yield* writeLog.rollBack(last, last.attempt === attempt ? "resumes" : "retries")
  })

  const result = yield* Effect.result(clear)
  if (result._tag === "Success") return "clear"
  if (!isDamageAccepted(round, last, result.failure)) return "halted"
  yield* writeLog.commit(forgetWrites(own))
  return "lost"
})
