/**
 * A step may rest on an answer from outside its round: one given in an earlier round, to a run above it, or to a child
 * that has ended. No drive replays those rounds any more, or not in time, so they are rehearsed here.
 */
import { groupBy } from "effect/Array"
import * as Effect from "effect/Effect"
import { memoize } from "effect/Function"
import { findAnswers, findDescendantsThatAsked, findRunAndAncestors } from "../../../store/queries/answers.ts"
import { isDamagedRecord } from "../../../store/records.ts"
import { replay } from "../changedCode/replay.ts"
import type { Environment } from "../Environment.ts"
import { openRound } from "../round/openRound.ts"
import type { Round } from "../round/Round.ts"
import { detailOf } from "../round/Waits.ts"
import { type ChangedInput, changedInputs } from "./inputsAhead.ts"
import { memoPerCode } from "./memo.ts"
import { type StaleAnswer, staleAnswers, staleOnceMoved } from "./staleAnswers.ts"

/** The children of a fan-out mostly have equal records, and one of each will do. */
const recordsOfChildren = memoize(({ stored, item }: Round) => {
  const details = stored.waits.flatMap((wait) =>
    wait.childNo === null || (wait.loopNo && !item) ? [] : detailOf(wait)
  )
  return new Map(
    details.flatMap((detail) => (detail.inputsAhead ? [[JSON.stringify(detail.inputsAhead), detail]] : []))
  )
})

/** The inputs of this round's steps that have lost a value which a child was given, and so may have asked about. */
export const changedAfterChildren = (round: Round): ReadonlyArray<ChangedInput> => {
  const records = recordsOfChildren(round)
  const own = [...records].flatMap(([key, detail]) => {
    const changes = changedInputs(round.nodes, detail)
    if (!changes) records.delete(key)
    return changes ?? []
  })
  return round.item ? [...own, ...changedAfterChildren(round.item.outer)] : own
}

const knownDescendants = memoPerCode<number, Promise<ReadonlyArray<number>>>(1_000)

/**
 * Cached, or each child of a fan-out would search all the others. An answer that comes after the search was given to
 * the loaded code's wording, so it need not be found.
 */
const descendantsThatAsked = (env: Environment, runNo: number) => {
  const known = knownDescendants(env)
  // The search itself is shared, since the children of a fan-out all ask at once. One that fails is made again.
  const search = known.get(runNo) ?? findDescendantsThatAsked(env.reader.client, runNo)
  known.set(runNo, search)
  search.catch(() => known.delete(runNo))
  return search
}

type Answer = Awaited<ReturnType<typeof findAnswers>>[number]

/**
 * A loop that asks every round has used up all but its latest answer to a question. Children that one round started
 * are no loop, so the latest answer of each counts. `answers` come latest first.
 */
const stillCounting = (answers: ReadonlyArray<Answer>) => {
  const latest = new Map<string, Array<Answer>>()
  for (const answer of answers) {
    const question = JSON.stringify([answer.flow, answer.name])
    const later = latest.get(question) ?? []
    const isSibling = ({ runNo, finishedAt, parentNo, parentRound }: Answer) =>
      finishedAt !== null &&
      runNo !== answer.runNo &&
      parentNo === answer.parentNo &&
      parentRound === answer.parentRound
    if (later.every(isSibling)) latest.set(question, [...later, answer])
  }
  return [...latest.values()].flat()
}

/**
 * An undo takes work back, whatever was answered on the way to that work. So in an undo, and in the children that it
 * starts, only the answers given inside it count. `upward` is the run, its parent, and so on.
 */
const insideUndo = (upward: Awaited<ReturnType<typeof findRunAndAncestors>>, ordinal: number) => {
  const roundAt = (depth: number) => (depth === 0 ? ordinal : upward[depth - 1]!.parentRound!)
  const depth = upward.findIndex(({ undoAfter }, at) => roundAt(at) > (undoAfter ?? Infinity))
  if (depth < 0) return () => true
  const beneath = new Set<number | null>(upward.slice(0, depth).map(({ no }) => no))
  const isInside = (runNo: number | null, round: number | null) =>
    beneath.has(runNo) || (runNo === upward[depth]!.no && round === roundAt(depth))
  return ({ runNo, round, parentNo, parentRound }: Answer) => isInside(runNo, round) || isInside(parentNo, parentRound)
}

const answersOutside = async ({ env, address, waits, loops }: Round, hasChangedInputs: boolean) => {
  const { reader } = env
  const { code } = env.registry
  const { runNo } = address.lease
  const upward = await findRunAndAncestors(reader.client, runNo)
  const [own, root] = [upward[0], upward.at(-1)]
  const hasRoundsOrChildren =
    address.ordinal > 0 || loops.size > 0 || waits.all().some(({ childNo }) => childNo !== null)
  if (!own || !root || (own === root && !hasRoundsOrChildren)) return []

  const ancestors = new Set(upward.map(({ no }) => no))
  // An answer that was given under this code may still have shown an input that the code has changed.
  if (hasChangedInputs) knownDescendants(env).delete(runNo)
  const descendants = new Set(hasRoundsOrChildren ? await descendantsThatAsked(env, runNo) : [])
  const relatives = own === root ? [] : await descendantsThatAsked(env, root.no)
  const others = [...new Set([...descendants, ...relatives])].filter((no) => !ancestors.has(no))
  const ended = (await findAnswers(reader.client, others)).filter(
    ({ runNo: no, finishedAt }) => finishedAt !== null && (descendants.has(no) || finishedAt <= own.createdAt)
  )
  const answers = [...(await findAnswers(reader.client, [...ancestors])), ...ended]
  return stillCounting(answers.filter(insideUndo(upward, address.ordinal))).filter(
    (answer) =>
      (hasChangedInputs || answer.wordedBy !== code) && (answer.runNo !== runNo || answer.round !== address.ordinal)
  )
}

/** The rounds of ended runs that have no stale answer. Each child of a fan-out would otherwise rehearse them all. */
const checkedRounds = memoPerCode<string, true>(10_000)

const staleInRound = Effect.fnUntraced(function* (
  { env }: Round,
  { runNo, round: ordinal }: Answer,
  changes: ReadonlyArray<ChangedInput>
) {
  const checked = changes.length === 0 ? checkedRounds(env) : new Map<string, true>()
  if (checked.has(`${runNo}/${ordinal}`)) return []
  const run = yield* Effect.promise(() => env.reader.run({ no: runNo }))
  if (!run) return []
  const { address, stored, registration } = yield* openRound(env, { ...run, round: ordinal })
  if (!registration?.build) return []
  const { round } = yield* replay(env, address, stored, registration)
  const isPast = run.finishedAt !== null || ordinal < run.round - 1
  const stale = [...staleAnswers(round, { isPast, changes }), ...staleOnceMoved(round)]
  if (stale.length === 0 && run.status === "completed") checked.set(`${runNo}/${ordinal}`, true)
  return stale
})

/** A damaged record in another round is ignored, because nobody could repair it to free this one. */
const unlessDamaged = <A>(found: Effect.Effect<ReadonlyArray<A>>) =>
  Effect.catchDefect(found, (defect) => (isDamagedRecord(defect) ? Effect.succeed([]) : Effect.die(defect)))

/** The stale answers that a round may rest on, other than its own. */
export const staleInFamily = Effect.fnUntraced(function* (round: Round) {
  const changes = changedAfterChildren(round)
  const answers = yield* unlessDamaged(Effect.promise(() => answersOutside(round.top, changes.length > 0)))
  const stale: Array<StaleAnswer> = []
  for (const ofRound of Object.values(groupBy(answers, (answer) => `${answer.runNo}/${answer.round}`))) {
    const names = new Set(ofRound.map(({ name }) => name))
    const found = yield* unlessDamaged(staleInRound(round, ofRound[0], changes))
    stale.push(...found.filter(({ question }) => names.has(question.name)))
  }
  return stale
})
