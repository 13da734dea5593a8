/** Takes a round of a run that is undoing as far as it will go: runs its undo, and then finds the next. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { type Undoing, waitReasons } from "../../../store/entries.ts"
import { required } from "../../../store/records.ts"
import { type AdvanceOptions, advanceRound, type Next } from "../round/advanceRound.ts"
import { unknownOutcome } from "../round/checkRecord.ts"
import type { Ending } from "../round/ending.ts"
import type { Round } from "../round/Round.ts"
import { detailOf } from "../round/Waits.ts"
import { offerRestarts } from "./failedChildren.ts"
import { nameOfUndo, notOwed, type UndoneRounds } from "./UndoneRounds.ts"
import { openUndo } from "./undoOpenings.ts"

const handingOn = (...given: Parameters<typeof openUndo>): Next => ({
  _tag: "End",
  ending: { status: "handoff", exit: Exit.void, opening: openUndo(...given) }
})

/** The failure or the cancel that began the undoing. */
const originalEnding = async ({ env, address }: Round, { after }: Undoing): Promise<Ending> => {
  const { undoing, exit, exitMasks } = await env.reader.opening(address.lease.runNo, after + 1)
  const { status, fault, missedRollbacks = [] } = required(undoing?.ending, "The run's ending")
  const written = { ok: false, text: required(exit, "The run's result"), masks: exitMasks }
  return { status, fault, missedRollbacks, written, exit: Exit.void }
}

/** Goes on to the next undo, in this round or an earlier one, and ends the run after the last. */
const findNext = async (round: Round, rounds: UndoneRounds, undoing: Undoing): Promise<Next> => {
  const { after } = undoing
  for (let ordinal: number | undefined = undoing.round; ordinal !== undefined;) {
    const { opening, owed, places, unknown, passwords } = await rounds.read(ordinal)
    const { flow } = opening
    const hasBegun = ordinal === undoing.round && undoing.node !== undefined
    if (!hasBegun && unknown.length > 0) {
      // The step may need its undo, and that may be the newest.
      if (undoing.node === undefined) return { _tag: "Quarantine", reasons: [unknownOutcome(unknown)] }
      return handingOn(round, { flow, undoing: { after, round: ordinal } })
    }
    const next = owed[hasBegun ? places.get(undoing.node)! + 1 : 0]
    if (next) {
      const inputPasswords = passwords.all.length > 0 ? passwords.all : undefined
      const { node, action, undoAction } = next
      return handingOn(round, { flow, inputPasswords, undoing: { after, round: ordinal, node, action, undoAction } })
    }
    ordinal = opening.undosIn
  }
  return { _tag: "End", ending: await originalEnding(round, undoing) }
}

/** The children that were cancelled with the run did their work last, so their own undos come first. */
const awaitChildren = async ({ env, address, waits }: Round, { after }: Undoing): Promise<boolean> => {
  const child = await env.reader.openAttached(address.lease.runNo, after)
  if (!child) return false
  const opening = { reason: waitReasons.child, childNo: child.no, detail: { subject: child.flow } }
  waits.open(`Child/${child.id}`, undefined, opening)
  return true
}

/** What stopped the undo, if it failed. A round parks on a failure with a wait for each step that a resume would retry. */
const failureOf = ({ waits }: Round, next: Next): string | undefined => {
  if (next._tag === "End") return next.ending.status === "completed" ? undefined : "It was cut off."
  const failed = waits
    .all()
    .find(({ name, state, reason }) => state === "open" && reason === waitReasons.failure && !name.includes("/Child/"))
  if (next._tag !== "Park" || !failed) return undefined
  const { subject, message } = detailOf(failed)
  return [subject && `"${subject}"`, message].filter(Boolean).join(": ")
}

export const advanceUndo = Effect.fnUntraced(function* (
  round: Round,
  rounds: UndoneRounds,
  options: AdvanceOptions
): Effect.fn.Return<Next> {
  const { history, journal } = round
  const undoing = history.opening.undoing!
  if (undoing.node === undefined) {
    if (yield* Effect.promise(() => awaitChildren(round, undoing))) return { _tag: "Park", fits: true }
  } else if (!history.undone) {
    const codeOfUndo: AdvanceOptions["codeOfUndo"] = (code) => rounds.codeOf(undoing, code)
    const next = yield* advanceRound(round, { ...options, isRedrive: true, codeOfUndo })
    const failure = failureOf(round, next)
    if (failure !== undefined) {
      const child = yield* Effect.promise(() => offerRestarts(round))
      const advice =
        child &&
        `\nIts child "${child}" has done something that cannot be undone, so it is not started again. ` +
          "Retry that run from its failed step, and then mark this undo as dealt with."
      const message = round.passwords.hide(`${nameOfUndo(undoing)} has failed. ${failure}${advice ?? ""}`.trim())
      return { _tag: "Quarantine", reasons: [{ cause: "undo_failed", message }] }
    }
    if (next._tag !== "End") return next
    const { exit } = next.ending
    const how = Exit.isSuccess(exit) && exit.value === notOwed ? "not_owed" : "ran"
    journal.note("undone", () => ({ how }))
  }
  return yield* Effect.promise(() => findNext(round, rounds, undoing))
})
