/**
 * A step may rest on an answer from outside its round: one given in an earlier round, to a run above it, or to a child
 * that has ended. No drive replays those rounds any more, or not in time, so they are rehearsed here.
 */
import * as Effect from "effect/Effect"
import { findAnswers, findAskersBeneath, findLine } from "../../../store/queries/answers.ts"
import type { Reader } from "../../../store/Reader.ts"
import { isDamage } from "../../values/defects.ts"
import type { Registry } from "../code/Registry.ts"
import { rehearse } from "../changedCode/rehearse.ts"
import type { Round } from "../round/Round.ts"
import { memoPerCode } from "./memo.ts"
import { type StaleAnswer, staleAnswers, staleOnceMoved } from "./staleAnswers.ts"

const knownAskers = memoPerCode<number, Promise<ReadonlyArray<number>>>(1_000)

/** Each child of a fan-out would otherwise search all the others. A later answer was given to this code's wording. */
const askersBeneath = (reader: Reader, registry: Registry, runNo: number) => {
  const known = knownAskers(registry)
  // The search itself is shared, since the children of a fan-out all ask at once. One that fails is made again.
  const askers = known.get(runNo) ?? findAskersBeneath(reader.client, runNo)
  known.set(runNo, askers)
  askers.catch(() => known.delete(runNo))
  return askers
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
    const isBeside = ({ runNo, finishedAt, parentNo, parentRound }: Answer) =>
      finishedAt !== null &&
      runNo !== answer.runNo &&
      parentNo === answer.parentNo &&
      parentRound === answer.parentRound
    if (later.every(isBeside)) latest.set(question, [...later, answer])
  }
  return [...latest.values()].flat()
}

const answersOutside = async ({ env, address, waits }: Round, reader: Reader) => {
  const { code } = env.registry
  const { runNo } = address.lease
  const line = await findLine(reader.client, runNo)
  const [own, root] = [line[0], line.at(-1)]
  const hasPast = address.ordinal > 0 || waits.all().some(({ childNo }) => childNo !== null)
  if (!own || !root || (own === root && !hasPast)) return []

  const above = new Set(line.map(({ no }) => no))
  const beneath = new Set(hasPast ? await askersBeneath(reader, env.registry, runNo) : [])
  const beside = own === root ? [] : await askersBeneath(reader, env.registry, root.no)
  const others = [...new Set([...beneath, ...beside])].filter((no) => !above.has(no))
  const ended = (await findAnswers(reader.client, others)).filter(
    ({ runNo: no, finishedAt }) => finishedAt !== null && (beneath.has(no) || finishedAt <= own.createdAt)
  )
  return stillCounting([...(await findAnswers(reader.client, [...above])), ...ended]).filter(
    (answer) => answer.wordedBy !== code && (answer.runNo !== runNo || answer.round !== address.ordinal)
  )
}

/** The rounds of ended runs that have no stale answer. Each child of a fan-out would otherwise rehearse them all. */
const soundRounds = memoPerCode<string, true>(10_000)

const staleInRound = Effect.fnUntraced(function* ({ env }: Round, reader: Reader, runNo: number, ordinal: number) {
  // `signalbox check` reads another database, whose runs have numbers of their own.
  const sound = reader === env.reader ? soundRounds(env.registry) : new Map<string, true>()
  if (sound.has(`${runNo}/${ordinal}`)) return []
  const run = yield* Effect.promise(() => reader.run({ no: runNo }))
  if (!run) return []
  const { flow } = yield* Effect.promise(() => reader.opening(runNo, ordinal))
  const registration = yield* Effect.promise(() => env.registry.find(flow, runNo, reader))
  if (!registration?.build) return []
  const address = { lease: { runNo, epoch: -1 }, runId: run.id, ordinal }
  const stored = yield* Effect.promise(() => reader.round(runNo, ordinal))
  const { round } = yield* rehearse(env, address, stored, registration)
  const stale = [...staleAnswers(round), ...staleOnceMoved(round)]
  if (stale.length === 0 && run.status === "completed") sound.set(`${runNo}/${ordinal}`, true)
  return stale
})

/** Another round's damaged record shows nothing. It must not stop this one, which could never get past it. */
const unlessDamaged = <A>(found: Effect.Effect<ReadonlyArray<A>>) =>
  Effect.catchDefect(found, (defect) => (isDamage(defect) ? Effect.succeed([]) : Effect.die(defect)))

/** The stale answers that a round may rest on, other than its own. */
export const staleInFamily = Effect.fnUntraced(function* (round: Round, reader: Reader = round.env.reader) {
  const answers = yield* unlessDamaged(Effect.promise(() => answersOutside(round, reader)))
  const stale: Array<StaleAnswer> = []
  for (const { runNo, round: ordinal } of new Map(answers.map((one) => [`${one.runNo}/${one.round}`, one])).values()) {
    const names = new Set(answers.filter((one) => one.runNo === runNo && one.round === ordinal).map(({ name }) => name))
    const found = yield* unlessDamaged(staleInRound(round, reader, runNo, ordinal))
    stale.push(...found.filter(({ question }) => names.has(question.name)))
  }
  return stale
})
