/** Readies a workspace for a step: what earlier attempts left unfinished there is dealt with first. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { CurrentOrdinal, EnclosingAttempts } from "../../flow/Action/context.ts"
import { keyOf } from "../../flow/Action/keys.ts"
import { waitReasons } from "../../store/entries.ts"
import { type Attempt, type History, lastAttempt } from "../../store/history.ts"
import { forgetSpells, loseSpell, type Spell } from "../../store/workspace/spells.ts"
import type { Dispatch } from "../runtime/step/identify.ts"
import { type Round, stepRef } from "../runtime/round/Round.ts"
import { SnapshotFailed } from "../values/errors.ts"
import { attemptOf, hasSucceeded, ofSameStep, type Spells } from "./Spells.ts"
import type { Place } from "./Workspaces.ts"

const belongsTo = ({ address }: Round, spell: Spell) =>
  spell.runNo === address.lease.runNo && spell.round === address.ordinal

/** Closes a spell that is no longer under way, by what the journal says became of its attempt. */
export const conclude = Effect.fnUntraced(function* (spells: Spells, spell: Spell, isWanted = true) {
  const attempt = attemptOf(spell, yield* spells.historyOf(spell))
  if (hasSucceeded(attempt) || (attempt?.state === "suspended" && isWanted)) return yield* spells.end(spell)
  if (attempt?.data.tier !== "compensable") return yield* spells.write(forgetSpells([spell]))
  yield* spells.rollBack(spell, attempt.state === "outcome" ? "retries" : isWanted ? "resumes" : "none")
})

/** Quarantines the run, unless an operator has seen the damage and resumed. Gives whether the run may go on. */
const isAccepted = (round: Round, spell: Spell, { message: why }: SnapshotFailed): boolean => {
  const consent = `Consent/evidence/workspace/${spell.step}#${spell.attempt}`
  if (round.waits.isDone(consent)) return true
  const step = stepRef(round.history.steps.get(spell.step)!)
  round.waits.open(consent, undefined, { reason: waitReasons.evidence, detail: { subject: step.action } })
  const message =
    `The workspace cannot be put back as it was before "${step.action}": ${why}. ` +
    "Restore that from a backup, or resume to let the step fail. It will not run again by itself."
  round.halt({ cause: "evidence_corrupt", message, steps: [step] })
  return false
}

/** A step that lost a race while it was suspended is never entered again. */
const isForsaken = (round: Round, spell: Spell) => {
  const attempt = belongsTo(round, spell) ? attemptOf(spell, round.history) : undefined
  if (attempt?.state !== "suspended" || attempt.data.tier !== "compensable") return false
  const { nodeId } = round.history.steps.get(spell.step)!
  return nodeId !== undefined && round.nodes.stateOf(nodeId) === "skipped"
}

/** Deals with the spells of other steps than `key`. Gives false if the run has been halted instead. */
export const clearOthers = Effect.fnUntraced(function* (spells: Spells, place: Place, round: Round, key: string) {
  const needsClearing = (spell: Spell) =>
    !spell.lost &&
    !place.isUnderWay(spell.id) &&
    (spell.after === null || isForsaken(round, spell)) &&
    !(belongsTo(round, spell) && spell.step === key)
  for (let spell: Spell | undefined; (spell = (yield* spells.all()).find(needsClearing));) {
    const result = yield* Effect.result(conclude(spells, spell, !isForsaken(round, spell)))
    if (result._tag === "Success") continue
    const isEvidence = belongsTo(round, spell) && !hasSucceeded(attemptOf(spell, round.history))
    if (isEvidence && !isAccepted(round, spell, result.failure)) return false
    yield* spells.write(loseSpell(spell.id))
  }
  return true
})

/** Picks out the steps that the same retry will run again. Nested retries share their ordinals, and so say too little. */
const retriedWith = ({ round, services, enclosing }: Dispatch, history: History, earlier: Attempt) => {
  const slot = Context.get(services, CurrentOrdinal)
  if (Context.get(services, EnclosingAttempts).length > 1) return () => false
  const keys = new Set(
    [...(slot?.values ?? [])].flatMap(([parentScope, ordinals]) =>
      ordinals.map((ordinal) => keyOf({ runId: round.executionId, parentScope, ordinal, tier: "compensable" }))
    )
  )
  return (spell: Spell) => {
    const step = history.steps.get(spell.step)
    const data = step && lastAttempt(step).data
    if (data?.tier !== "compensable" || data.pass !== earlier.data.pass || data.parent !== enclosing?.key) return false
    return slot ? keys.has(data.key) : enclosing !== undefined
  }
}

/** Undoes the step's own earlier attempts. `lost` means that they cannot be, and that an operator has seen so. */
export const clearOwn = Effect.fnUntraced(function* (
  spells: Spells,
  place: Place,
  dispatch: Dispatch,
  attempt: number
) {
  const { round, key } = dispatch
  const all = (yield* spells.all()).filter((spell) => belongsTo(round, spell))
  const own = all.filter(({ step }) => step === key)
  const last = own.at(-1)
  if (!last) return "clear"
  const earlier = attemptOf(last, round.history)

  const clear = Effect.gen(function* () {
    if (earlier?.state === "suspended" || dispatch.action.tier !== "compensable") {
      return last.after === null && !last.lost ? yield* conclude(spells, last) : undefined
    }
    if (own.some(({ lost }) => lost)) {
      return yield* new SnapshotFailed({
        message: "its snapshot was damaged, and other steps have written there since"
      })
    }
    if (earlier && hasSucceeded(earlier)) {
      // The steps that came after it in the failed pass built on its writes, so theirs go first.
      const isRetried = retriedWith(dispatch, round.history, earlier)
      const later = all.filter((spell) => spell.position > last.position && !ofSameStep(spell, last))
      for (const spell of later.toReversed()) {
        if (isRetried(spell) && !spell.lost && !place.isUnderWay(spell.id)) yield* spells.rollBack(spell, "retries")
      }
    }
    yield* spells.rollBack(last, last.attempt === attempt ? "resumes" : "retries")
  })

  const result = yield* Effect.result(clear)
  if (result._tag === "Success") return "clear"
  if (!isAccepted(round, last, result.failure)) return "halted"
  yield* spells.write(forgetSpells(own))
  return "lost"
})
