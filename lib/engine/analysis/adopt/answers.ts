/** Say someone approved "Refund 10?", and the new code would ask "Refund 100?". Keeping that answer needs consent. */
import * as Effect from "effect/Effect"
import { tag as questionTag } from "../../../flow/human/ask.ts"
import { revisionOf, type Wording } from "../../../flow/human/wording.ts"
import { outermostKey } from "../../../store/carried.ts"
import type { Transfer } from "../../../store/commands/adopt.ts"
import { maskDetail } from "../../../store/secrets/waits.ts"
import { staleInFamily } from "../../runtime/questions/family.ts"
import { memoPerCode } from "../../runtime/questions/memo.ts"
import { type StaleAnswer, staleAnswers } from "../../runtime/questions/staleAnswers.ts"
import type { Round } from "../../runtime/round/Round.ts"
import { append } from "../../values/maps.ts"
import type { Reviewed } from "./review.ts"

const firstSeen = memoPerCode<string, Wording>(10_000)

/**
 * A prompt with a random part differs each time that it is built, and so would the preview's token. So the first
 * wording that a loaded code gives is kept.
 */
const steady = ({ env }: Round, stale: StaleAnswer): StaleAnswer => {
  const seen = firstSeen(env)
  const key = `${stale.runNo}/${stale.round}/${stale.step.key}`
  const now = seen.get(key) ?? stale.now
  seen.set(key, now)
  return { ...stale, now }
}

/** `round` has been rehearsed. */
export const findStaleAnswers = (round: Round): Effect.Effect<ReadonlyArray<StaleAnswer>> =>
  Effect.map(staleInFamily(round), (outside) =>
    [...staleAnswers(round, { isReview: true }), ...outside].map((stale) => steady(round, stale))
  )

export const keptAnswers = ({ env }: Round, answers: ReadonlyArray<StaleAnswer>): Transfer["keptAnswers"] => {
  const workers = env.cluster
    .peers()
    .map(({ id }) => id)
    .filter((id) => id !== env.workerId)
  return answers.map(({ runNo, round, wait, now }) => ({
    runNo,
    round,
    name: wait.name,
    kept: { revision: revisionOf(now), code: env.registry.code, workers }
  }))
}

/** A question that was answered as `was`, and that the loaded code would ask as `now`. */
const rewordedAnswer = ({ question, now, passwords }: StaleAnswer) => {
  const masked = ({ prompt, promptParts, context }: Wording): Wording =>
    maskDetail({ question: { prompt, promptParts, context }, passwords }).question
  return { name: question.name, was: masked(question), now: masked(now) }
}

export type ReviewedStep = Omit<Reviewed, "item"> & { readonly reworded: Array<ReturnType<typeof rewordedAnswer>> }

/** An answer from another round or run is listed like a step. It can be kept, but not asked for again. */
const outsideStep = (id: string, answers: ReadonlyArray<StaleAnswer>): ReviewedStep => ({
  id,
  key: answers[0]!.step.key,
  action: questionTag,
  kind: "step",
  loop: undefined,
  tier: "sealed",
  state: "succeeded",
  from: undefined,
  to: undefined,
  fate: "kept",
  because: undefined,
  candidates: [],
  repeatedBy: [],
  inside: [],
  needsConsent: true,
  isRepeatShown: false,
  record: answers[0]!.step,
  reworded: answers.map(rewordedAnswer)
})

/** Each step that is kept with a stale answer needs consent, and may be left behind so that it asks again. */
export const withAnswers = (
  { address, history }: Round,
  reviewed: ReadonlyArray<Reviewed>,
  answers: ReadonlyArray<StaleAnswer>
): ReadonlyArray<ReviewedStep> => {
  const keys = new Set(reviewed.map(({ key }) => key))
  const byStep = new Map<string, Array<StaleAnswer>>()
  for (const stale of answers) {
    const isOwn = stale.runNo === address.lease.runNo && stale.round === address.ordinal
    const key = isOwn ? outermostKey(history.steps, stale.step.key) : ""
    const id = keys.has(key) ? key : `answer:${stale.question.name}`
    append(byStep, id, stale)
  }
  const own = reviewed.map(({ item: _item, ...step }): ReviewedStep => {
    const reworded = (byStep.get(step.key) ?? []).map(rewordedAnswer)
    if (reworded.length === 0 || step.to === undefined) return { ...step, reworded: [] }
    return { ...step, reworded, needsConsent: true, candidates: [...new Set([...step.candidates, step.to])] }
  })
  return [...own, ...[...byStep].flatMap(([id, some]) => (keys.has(id) ? [] : [outsideStep(id, some)]))]
}
