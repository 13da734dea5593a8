/** The steps of a run that need watching: those backing off, those with an unknown outcome, and lost cleanups. */
import * as Effect from "effect/Effect"
import { hasEnded } from "../../store/entries.ts"
import { lastAttempt } from "../../store/history.ts"
import { findTroubledPlaces, mayHaveBackedOff } from "../../store/queries/journal.ts"
import type { QuarantineRow, RunRow } from "../../store/queries/runs.ts"
import { Loops } from "../loops/Loops.ts"
import { present } from "../present.ts"
import { failureWithoutOutcome } from "../values/errors.ts"
import { undecidedSteps } from "./quarantine.ts"
import { readRound, type Round, stepRef, unsettled, valueReader } from "../graph/round.ts"
import { groupBy } from "../groupBy.ts"

const maxRounds = 10
const errorAllowance = 1024 * 1024

const retryingIn = Effect.fnUntraced(function* (round: Round, limit: number) {
  const read = valueReader(round, errorAllowance)
  const retrying = []
  for (const step of round.history.steps.values()) {
    if (retrying.length === limit) break
    const last = lastAttempt(step)
    if (last.state !== "outcome" || last.data.ok || last.data.retryAt === undefined) continue
    if (round.history.nodes.get(step.nodeId ?? "") === "skipped" || round.history.left.has(step.key)) continue
    const { attempt, retryAt } = last.data
    retrying.push({ ...stepRef(step), ...(yield* read.outcome(last)), attempt, retryAt })
  }
  return retrying
})

const abandonedIn = ({ history }: Round) =>
  [...history.steps.values()].flatMap((step) => {
    const { state, data } = lastAttempt(step)
    return state === "unknown"
      ? [{ ...stepRef(step), attempt: data.attempt, startedAt: data.startedAt, ...failureWithoutOutcome(data) }]
      : []
  })

/** Most runs have no trouble, and then no round is folded. */
export const findTrouble = Effect.fnUntraced(function* (
  run: RunRow,
  quarantine: ReadonlyArray<QuarantineRow>,
  limit: number
) {
  const undecided = undecidedSteps(quarantine)
  const places = groupBy(yield* findTroubledPlaces(run.no, limit), ({ round }) => round)
  const ordinals = new Set([...places.keys()].slice(0, maxRounds))
  if (!hasEnded(run.status) && (undecided.length > 0 || (yield* mayHaveBackedOff(run.no, run.round)))) {
    ordinals.add(run.round)
  }
  const rounds = yield* Effect.forEach(ordinals, (ordinal) =>
    readRound(run, ordinal, run.unknownOutcomes > 0 ? () => true : unsettled)
  )
  for (const round of rounds) {
    const loops = new Loops(round)
    yield* loops.readPlaces(places.get(round.round) ?? [])
    if (!round.ended) yield* loops.readOpenItems()
  }
  const current = rounds.find((round) => !round.ended)

  const held = undecided.map((ref) => {
    const data = current?.history.steps.get(ref.key)?.attempts.at(-1)?.data
    return present({ ...ref, attempt: data?.attempt, startedAt: data?.startedAt, ...failureWithoutOutcome(data) })
  })
  const heldKeys = new Set(held.map((step) => step.key))
  const abandoned = rounds.flatMap(abandonedIn).filter((step) => !heldKeys.has(step.key))

  return {
    retrying: current === undefined ? [] : yield* retryingIn(current, limit),
    unknownSteps: [...held, ...abandoned].slice(0, limit).map((step) => ({ ...step, decidable: run.owner === null })),
    lostCleanups: rounds.flatMap((round) => round.history.lostCleanups).slice(0, limit),
    damaged: rounds.some((round) => round.damaged)
  }
})
