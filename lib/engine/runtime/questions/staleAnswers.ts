/** An answer is stale once the code would word its question otherwise than its giver saw it. */
import { revisionOf, type Wording } from "../../../flow/human/wording.ts"
import { outermostKey } from "../../../store/carried.ts"
import type { KeptAnswer, StoredExit } from "../../../store/entries.ts"
import { lastAttempt, type Step } from "../../../store/history.ts"
import type { Passwords } from "../../../store/secrets/passwords.ts"
import type { Finding, Round } from "../round/Round.ts"
import {
  hasReachedQuestion,
  isQuestion,
  questionsOf,
  recordedAddress,
  recordedAsking,
  type Shown
} from "./RoundQuestions.ts"
import { isSameWording } from "./sameWording.ts"

export interface StaleAnswer extends Shown {
  readonly runNo: number
  readonly round: number
  /** The step that asked. */
  readonly step: Step
  /** What the code would ask now. */
  readonly now: Wording
  /** What to mask in either wording. */
  readonly passwords: Passwords
}

const isAnswered = ({ wait }: Shown): boolean =>
  wait.state === "done" && (JSON.parse(wait.exit!) as StoredExit)._tag === "Success"

/** A prompt with a random part never comes out the same, so the code that was reviewed may word it as it likes. */
const isKept = ({ env }: Round, kept: KeptAnswer | undefined, revision: string) =>
  kept !== undefined &&
  (kept.revision === revision || kept.code === env.registry.code || kept.workers.includes(env.workerId))

/** Version 0.1.0 gave one answer to every call of a name. A call that has had it is held only to its own input. */
const wasSharedBefore = (step: Step, { detail }: Shown, revision: string) => {
  const asked = lastAttempt(step).data.question === undefined && !detail.reworded && recordedAsking(step)
  return asked ? revisionOf(asked) === revision : false
}

/** What is stale about this step's answer, if the code would now ask `wording`. */
const judge = (round: Round, step: Step, shown: Shown, { prompt, context }: Wording): StaleAnswer | undefined => {
  const last = lastAttempt(step)
  if (!isAnswered(shown) || (last.state === "outcome" && !last.data.ok)) return undefined
  const now = { prompt, context }
  const revision = revisionOf(now)
  if (isSameWording(shown.question, now)) return undefined
  if (isKept(round, shown.detail.kept, revision) || wasSharedBefore(step, shown, revision)) return undefined
  const passwords = [...round.passwords.all, ...(shown.detail.passwords ?? [])]
  return { ...shown, passwords, runNo: round.address.lease.runNo, round: round.address.ordinal, step, now }
}

/** Those among the questions that the pass has come to. */
export const staleAnswers = (round: Round): ReadonlyArray<StaleAnswer> => {
  if (!hasReachedQuestion(round)) return []
  const questions = questionsOf(round)
  return questions.unchecked().flatMap(({ key, address, asking }) => {
    const [step, shown] = [round.history.steps.get(key), address === undefined ? undefined : questions.shown(address)]
    if (!step || !shown) return []
    const stale = judge(round, step, shown, asking)
    if (stale) return [stale]
    if (shown.detail.wouldAsk) round.waits.amend(shown.wait.name, { wouldAsk: undefined })
    if (lastAttempt(step).state === "outcome") questions.markChecked(key)
    return []
  })
}

/**
 * Those whose question a rehearsal met only at another place in the plan. A round that goes on is held for such a move,
 * but nothing holds one that has ended.
 */
export const staleOnceMoved = (round: Round): ReadonlyArray<StaleAnswer> => {
  const { steps } = round.history
  const questions = questionsOf(round)
  const moved = questions.unchecked().filter(({ key }) => !steps.has(key))
  return [...steps.values()].filter(isQuestion).flatMap((step) => {
    const shown = round.reached.has(step.key) ? undefined : questions.shown(recordedAddress(step) ?? "")
    if (!shown) return []
    const namesakes = moved.filter(({ asking }) => asking.name === shown.question.name)
    const verdicts = namesakes.map(({ asking }) => judge(round, step, shown, asking))
    return verdicts.includes(undefined) ? [] : (verdicts[0] ?? [])
  })
}

/** Those that a drive found inside steps which have not finished. A rehearsal does not come to them. */
export const staleInSteps = (round: Round): ReadonlyArray<StaleAnswer> => {
  const { steps, carried } = round.history
  return [...steps.values()].filter(isQuestion).flatMap((step) => {
    const around = steps.get(outermostKey(steps, step.key))!
    if (around === step || lastAttempt(around).state === "outcome" || carried.retired.has(around.key)) return []
    const shown = questionsOf(round).shown(recordedAddress(step) ?? "")
    return (shown?.detail.wouldAsk && judge(round, step, shown, shown.detail.wouldAsk)) ?? []
  })
}

export const describeStale = ({ question, now }: StaleAnswer): string =>
  `The question "${question.name}" has been answered, but the flow would now ask it with another ${
    question.prompt === now.prompt ? "context" : "prompt"
  }.`

/** `next` is what must not begin. */
export const staleFinding = (stale: StaleAnswer, next: string): Finding => ({
  cause: "plan_changed",
  message: `${describeStale(stale)} "${next}" does not begin on that answer.`
})

/** Halts a round that has a stale answer, and gives whether it did. Call it before what cannot be undone. */
export const holdOnStaleAnswer = (round: Round, next: string): boolean => {
  const stale = round.isUnwinding ? [] : staleAnswers(round)
  if (!stale[0]) return false
  // No replay enters a step, so an adoption can learn the new wording of a question inside one only from here.
  for (const { wait, step, now } of stale) {
    if (step.attempts[0]!.data.parent !== undefined) round.waits.amend(wait.name, { wouldAsk: now })
  }
  round.halt(staleFinding(stale[0], next))
  return true
}
