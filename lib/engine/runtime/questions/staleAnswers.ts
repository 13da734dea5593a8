/** An answer is stale once the code would word its question otherwise, or give a step another value than it showed. */
import { tag } from "../../../flow/human/ask.ts"
import { revisionOf, type Wording } from "../../../flow/human/wording.ts"
import type { KeptAnswer } from "../../../store/entries.ts"
import { lastAttempt, type Step } from "../../../store/history.ts"
import { parseExit } from "../../../store/records.ts"
import type { Passwords } from "../../../store/secrets/passwords.ts"
import { append } from "../../values/maps.ts"
import { firstOf, type Loop, type QuarantineReason, type Round } from "../round/Round.ts"
import { type ChangedInput, changedInputs, inputOf, withChangedInputs } from "./inputsAhead.ts"
import { isQuestion, questionsOf, recordedAddress, recordedAsking, type Shown } from "./RoundQuestions.ts"
import { isSameWording } from "./sameWording.ts"
import { secondWording } from "./secondBuild.ts"

export interface StaleAnswer extends Shown {
  readonly runNo: number
  readonly round: number
  /** The step that asked. */
  readonly step: Step
  /** What the code would ask now. If only inputs have changed, this is the old wording with their new values added. */
  readonly now: Wording
  readonly changed: "prompt" | "context" | "input"
  /** What to mask in either wording. */
  readonly passwords: Passwords
}

const isAnswered = ({ wait }: Shown): boolean => wait.state === "done" && parseExit(wait.exit)._tag === "Success"

/** Whether an adoption has kept the answer. An impure body never repeats a wording, so any from the reviewed code counts. */
const isKept = ({ env }: Round, kept: KeptAnswer | undefined, revision: string) =>
  kept !== undefined &&
  (kept.revision === revision || kept.code === env.registry.code || kept.workers.includes(env.workerId))

/** Version 0.1.0 gave one answer to every call of a name. Such a call is compared with its own recorded wording. */
const wasSharedBefore = (step: Step, { detail }: Shown, revision: string) => {
  const asked = lastAttempt(step).data.question === undefined && !detail.reworded && recordedAsking(step)
  return asked ? revisionOf(asked) === revision : false
}

/** What the running code would ask in place of a recorded question. `node` is where, if a plan asks it. */
interface Call {
  readonly asking: Wording
  readonly node?: string | undefined
}

/** What is stale about a step's answer, if anything is. Without a `call`, only the inputs can tell. */
const judge = (
  round: Round,
  step: Step,
  shown: Shown,
  call: Call | undefined,
  changes: ReadonlyArray<ChangedInput> = []
): StaleAnswer | undefined => {
  const last = lastAttempt(step)
  if (!isAnswered(shown) || (last.state === "outcome" && !last.data.ok)) return undefined
  const { question, detail } = shown
  const isReworded =
    call &&
    !isSameWording(question, call.asking, () => secondWording(round.nodes, call.node)) &&
    !wasSharedBefore(step, shown, revisionOf(call.asking))
  const { prompt, promptParts, context } = isReworded ? call.asking : question
  const wording = { prompt, ...(promptParts && { promptParts }), context }
  const now = withChangedInputs(wording, changes) ?? (isReworded ? wording : undefined)
  if (!now || isKept(round, detail.kept, revisionOf(now))) return undefined
  const changed = !isReworded ? "input" : prompt === question.prompt ? "context" : "prompt"
  const passwords = [...round.passwords.all, ...(detail.passwords ?? [])]
  return { ...shown, passwords, runNo: round.address.lease.runNo, round: round.address.ordinal, step, now, changed }
}

interface Comparison {
  /** For an adoption. A rehearsal enters no step, so the wording that a drive found inside one stands in. */
  readonly isReview?: boolean
  /** The node whose step has come to an irreversible action. */
  readonly payingStep?: string | undefined
  /** The round's own steps have all run, so their inputs no longer matter. */
  readonly isPast?: boolean
  /** What has changed in another round that rests on this one's answers. */
  readonly changes?: ReadonlyArray<ChangedInput>
}

/** A wording is compared only if the code has come to its question. */
const ownStaleAnswers = (
  round: Round,
  { isReview, payingStep, isPast, changes = [] }: Comparison = {}
): ReadonlyArray<StaleAnswer> => {
  const questions = questionsOf(round)
  return questions.unchecked().flatMap((call) => {
    const { key, address, isReached } = call
    const shown = address === undefined ? undefined : questions.shown(address)
    const step = shown && isAnswered(shown) && round.history.steps.get(key)
    if (!step) return []
    const { detail, wait } = shown
    const own = isPast ? undefined : changedInputs(round.nodes, detail, payingStep ?? detail.heldIn)
    const { wouldAsk, kept } = detail
    const isWouldAskKept = wouldAsk && revisionOf(wouldAsk) === kept?.revision
    const found = wouldAsk && (isReview || isWouldAskKept) ? { asking: wouldAsk } : undefined
    const stale = judge(round, step, shown, isReached ? call : found, [...(own ?? []), ...changes])
    if (stale) return [stale]
    if (isReached && wouldAsk && !isWouldAskKept) round.waits.amend(wait.name, { wouldAsk: undefined })
    if (!own && !wouldAsk && lastAttempt(step).state === "outcome") questions.markChecked(key)
    return []
  })
}

/** The stale answers of the items that have left memory. */
const inFinishedItems = new WeakMap<Loop, Array<StaleAnswer>>()

export const hasStaleItems = (loop: Loop): boolean => inFinishedItems.has(loop)

/** Call it as an item leaves memory, since a step after its loop may rest on its answers. */
export const keepStaleAnswers = (item: Round): void => {
  const hasAsked = item.loops.size > 0 || [...item.history.steps.values()].some(isQuestion)
  for (const stale of hasAsked ? staleAnswers(item) : []) append(inFinishedItems, item.item!.loop, stale)
}

/** The stale answers of a round and of its loops, but for the loop `except`. */
export const staleAnswers = (round: Round, comparison: Comparison = {}, except?: Loop): ReadonlyArray<StaleAnswer> => [
  ...ownStaleAnswers(round, comparison),
  ...[...round.loops.values()]
    .filter((loop) => loop !== except)
    .flatMap((loop) => [
      ...(inFinishedItems.get(loop) ?? []),
      ...[...loop.items.values()].flatMap((item) => staleAnswers(item, comparison))
    ])
]

/** An item rests on its own answers and on those around its loop. It does not rest on another item's. */
const staleAround = (round: Round, payingStep: string | undefined, except?: Loop): ReadonlyArray<StaleAnswer> => {
  const own = staleAnswers(round, { payingStep }, except)
  const planned = round.nodes.nodeAt(payingStep)?.original?.id ?? payingStep
  return round.item ? [...own, ...staleAround(round.item.outer, planned, round.item.loop)] : own
}

/**
 * The stale answers to questions that a rehearsal met only at another place, or under another name. A round that goes
 * on is held for such a change, but nothing holds one that has ended.
 */
export const staleOnceMoved = (round: Round): ReadonlyArray<StaleAnswer> => {
  const { history, nodes } = round
  const questions = questionsOf(round)
  const unrecorded = questions.unchecked().filter(({ key }) => !history.steps.has(key))
  const planned = (nodes.graph?.nodes ?? []).filter(({ ast }) => ast._tag === "ActionCall" && ast.action.name === tag)
  const names = new Set(planned.map((node) => (inputOf(node, nodes.results) as { name?: string } | undefined)?.name))
  return [...history.steps.values()].filter(isQuestion).flatMap((step) => {
    const shown = questions.shown(recordedAddress(step) ?? "")
    if (!shown || questions.askerOf(shown.question.name, recordedAddress(step))) return []
    const { name } = shown.question
    const isRenamed = !names.has(name) && firstOf(step).parent === undefined
    const successors = unrecorded.filter(({ asking }) => isRenamed || asking.name === name)
    const verdicts = successors.map((call) => judge(round, step, shown, call))
    return verdicts.includes(undefined) ? [] : (verdicts[0] ?? [])
  })
}

export const describeStale = ({ question: { name }, changed }: StaleAnswer): string =>
  changed === "input"
    ? `The question "${name}" has been answered, but a later step would now be given another value than it showed.`
    : `The question "${name}" has been answered, but the flow would now ask it with another ${changed}.`

/** `next` is what must not begin. */
export const staleAnswerReason = (stale: StaleAnswer, next: string): QuarantineReason => ({
  cause: "plan_changed",
  message: `${describeStale(stale)} "${next}" does not begin on that answer.`
})

/** Halts a round that has a stale answer, and gives whether it did. Call it before what cannot be undone. */
export const holdOnStaleAnswer = (round: Round, next: string, payingStep?: string): boolean => {
  const stale = round.isUnwinding ? [] : staleAround(round, payingStep)
  if (!stale[0]) return false
  // No replay enters a step, so an adoption can learn what was found inside one only from here.
  for (const { wait, step, now, changed } of stale.filter(({ wait: { name } }) => round.waits.get(name))) {
    if (changed === "input") round.waits.amend(wait.name, { heldIn: payingStep })
    else if (firstOf(step).parent !== undefined) round.waits.amend(wait.name, { wouldAsk: now })
  }
  round.halt(staleAnswerReason(stale[0], next))
  return true
}
