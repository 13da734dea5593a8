/** Before a step uses a workspace, this keeps or undoes the writes that earlier attempts left unfinished there. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { CurrentOrdinal, EnclosingAttempts } from "../../flow/Action/context.ts"
import { keyOf } from "../../flow/Action/keys.ts"
import { type Attempt, lastAttempt } from "../../store/history.ts"
import { forgetSpells, loseSpell, type Spell } from "../../store/workspace/spells.ts"
import type { Dispatch } from "../runtime/step/identify.ts"
import { awaitConsent } from "../runtime/round/evidence.ts"
import { isSuccess, type Round, stepRef } from "../runtime/round/Round.ts"
import { SnapshotFailed } from "../values/errors.ts"
import { attemptOf, ofSameStep, type Spells } from "./Spells.ts"

const belongsTo = ({ address }: Round, spell: Spell) =>
  spell.runNo === address.lease.runNo && spell.round === address.ordinal

/** Keeps a write if its attempt succeeded or will be resumed. Otherwise undoes it, if the step is compensable. */
export const settleWrite = Effect.fnUntraced(function* (spells: Spells, spell: Spell, isWanted = true) {
  const attempt = attemptOf(spell, yield* spells.historyOf(spell))
  if (isSuccess(attempt) || (attempt?.state === "suspended" && isWanted)) return yield* spells.end(spell)
  if (attempt?.data.tier !== "compensable") return yield* spells.write(forgetSpells([spell]))
  yield* spells.rollBack(spell, attempt.state === "outcome" ? "retries" : isWanted ? "resumes" : "none")
})

/** Whether an operator has seen the damaged snapshot and resumed the run. If not, this quarantines it. */
const isDamageAccepted = (round: Round, spell: Spell, { message: why }: SnapshotFailed): boolean => {
  const consent = `Consent/evidence/workspace/${spell.step}#${spell.attempt}`
  if (round.waits.isDone(consent)) return true
  const step = stepRef(round.history.steps.get(spell.step)!)
  awaitConsent(round, consent, step.action)
  const message =
    `The workspace cannot be put back as it was before "${step.action}": ${why}. ` +
    "Restore that from a backup, or resume to let the step fail. It will not run again by itself."
  round.halt({ cause: "evidence_corrupt", message, steps: [step] })
  return false
}

/** A step that lost a race while it was suspended is never entered again. */
const hasLostRace = (round: Round, spell: Spell) => {
  const attempt = belongsTo(round, spell) ? attemptOf(spell, round.history) : undefined
  if (attempt?.state !== "suspended" || attempt.data.tier !== "compensable") return false
  const { nodeId } = round.history.steps.get(spell.step)!
  return nodeId !== undefined && round.nodes.stateOf(nodeId) === "skipped"
}

/** Settles the writes of every step but `key`. Returns false if the run has been halted instead. */
export const settleOtherWrites = Effect.fnUntraced(function* (spells: Spells, round: Round, key: string) {
  const needsSettling = (spell: Spell) =>
    !spell.lost &&
    !spells.workspace.isUnderWay(spell.id) &&
    (spell.after === null || hasLostRace(round, spell)) &&
    !(belongsTo(round, spell) && spell.step === key)
  for (let spell: Spell | undefined; (spell = (yield* spells.all()).find(needsSettling));) {
    const result = yield* Effect.result(settleWrite(spells, spell, !hasLostRace(round, spell)))
    if (result._tag === "Success") continue
    const mustAsk = belongsTo(round, spell) && !isSuccess(attemptOf(spell, round.history))
    if (mustAsk && !isDamageAccepted(round, spell, result.failure)) return false
    yield* spells.write(loseSpell(spell.id))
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
  return (spell: Spell) => {
    const step = round.history.steps.get(spell.step)
    const data = step && lastAttempt(step).data
    if (data?.tier !== "compensable" || data.pass !== earlier.data.pass || data.parent !== enclosing?.key) return false
    return slot ? keys.has(data.key) : enclosing !== undefined
  }
}

/** Undoes the step's earlier attempts. Returns `lost` if the snapshot is damaged and an operator has accepted that. */
export const undoEarlierAttempts = Effect.fnUntraced(function* (spells: Spells, dispatch: Dispatch, attempt: number) {
  const { round, key } = dispatch
  const all = (yield* spells.all()).filter((spell) => belongsTo(round, spell))
  const own = all.filter(({ step }) => step === key)
  const last = own.at(-1)
  if (!last) return "clear"
  const earlier = attemptOf(last, round.history)

  const clear = Effect.gen(function* () {
    if (earlier?.state === "suspended" || dispatch.action.tier !== "compensable") {
      return last.after === null && !last.lost ? yield* settleWrite(spells, last) : undefined
    }
    if (own.some(({ lost }) => lost)) {
      const message = "its snapshot was damaged, and other steps have written there since"
      return yield* new SnapshotFailed({ message })
    }
    if (earlier && isSuccess(earlier)) {
      // Later steps of the failed try built on this one's files, so they are undone first.
      const isRetried = retriedWith(dispatch, earlier)
      const later = all.filter((spell) => spell.position > last.position && !ofSameStep(spell, last))
      for (const spell of later.toReversed()) {
        if (isRetried(spell) && !spell.lost && !spells.workspace.isUnderWay(spell.id))
          yield* spells.rollBack(spell, "retries")
      }
    }
    yield* spells.rollBack(last, last.attempt === attempt ? "resumes" : "retries")
  })

  const result = yield* Effect.result(clear)
  if (result._tag === "Success") return "clear"
  if (!isDamageAccepted(round, last, result.failure)) return "halted"
  yield* spells.write(forgetSpells(own))
  return "lost"
})
