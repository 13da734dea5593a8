/**
 * A step may rest on an answer from outside its round: one given in an earlier round, to a run above it, or to a child
 * that has ended. No drive replays those rounds any more, or not in time, so they are rehearsed here.
 */
import * as Effect from "effect/Effect"
import { findAnswers, findAskersBeneath, findLine } from "../../store/queries/answers.ts"
import type { Reader } from "../../store/Reader.ts"
import { rehearse } from "../round/rehearse.ts"
import type { Round } from "../round/Round.ts"
import { type StaleAnswer, staleAnswers } from "./staleAnswers.ts"

const mostRemembered = 1_000
const remembered = new WeakMap<Reader, Map<string, ReadonlyArray<number>>>()

/** Each child of a fan-out would otherwise search all the others. A later answer was given to this code's wording. */
const askersBeneath = async (reader: Reader, code: string, runNo: number) => {
  const known = remembered.get(reader) ?? new Map<string, ReadonlyArray<number>>()
  remembered.set(reader, known)
  const key = `${code} ${runNo}`
  const askers = known.get(key) ?? (await findAskersBeneath(reader.client, runNo))
  if (known.size >= mostRemembered) known.clear()
  known.set(key, askers)
  return askers
}

/** Of each question of a flow only the latest answer counts: a loop that asks every round has used up the others. */
const answersOutside = async ({ core, address, waits }: Round, reader: Reader) => {
  const { code } = core.registry
  const { runNo } = address.lease
  const line = await findLine(reader.client, runNo)
  const [own, root] = [line[0], line.at(-1)]
  const hasPast = address.ordinal > 0 || waits.all().some(({ childNo }) => childNo !== null)
  if (!own || !root || (own === root && !hasPast)) return []

  const above = new Set(line.map(({ no }) => no))
  const beneath = new Set(hasPast ? await askersBeneath(reader, code, runNo) : [])
  const beside = own === root ? [] : await askersBeneath(reader, code, root.no)
  const others = [...new Set([...beneath, ...beside])].filter((no) => !above.has(no))
  const ended = (await findAnswers(reader.client, others)).filter(
    ({ runNo: no, finishedAt }) => finishedAt !== null && (beneath.has(no) || finishedAt <= own.createdAt)
  )
  const seen = new Set<string>()
  return [...(await findAnswers(reader.client, [...above])), ...ended].filter((answer) => {
    const question = JSON.stringify([answer.flow, answer.name])
    const isLatest = !seen.has(question)
    seen.add(question)
    return isLatest && answer.wordedBy !== code && (answer.runNo !== runNo || answer.round !== address.ordinal)
  })
}

/** The stale answers that a round may rest on, other than its own. */
export const staleInFamily = Effect.fnUntraced(function* (round: Round, reader: Reader = round.core.reader) {
  const { core } = round
  const answers = yield* Effect.promise(() => answersOutside(round, reader))
  const stale: Array<StaleAnswer> = []
  for (const { runNo, round: ordinal } of new Map(answers.map((one) => [`${one.runNo}/${one.round}`, one])).values()) {
    const run = yield* Effect.promise(() => reader.run({ no: runNo }))
    if (!run) continue
    const { flow } = yield* Effect.promise(() => reader.opening(runNo, ordinal))
    const registration = yield* Effect.promise(() => core.registry.find(flow, runNo, reader))
    if (!registration?.build) continue
    const address = { lease: { runNo, epoch: -1 }, runId: run.id, ordinal }
    const stored = yield* Effect.promise(() => reader.round(runNo, ordinal))
    const rehearsed = yield* rehearse(core, address, stored, registration)
    const names = new Set(answers.filter((one) => one.runNo === runNo && one.round === ordinal).map(({ name }) => name))
    stale.push(...staleAnswers(rehearsed.round).filter(({ question }) => names.has(question.name)))
  }
  return stale
})
