/**
 * Say a run booked a room, failed, and cancelled the booking in a catch arm. A retry that keeps the booking would go on
 * with no room. No plan says what an arm undid, so the operator is asked about each finished step. The API calls these
 * steps `doubts`.
 */
import * as Effect from "effect/Effect"
import { sha256 } from "../../../plan/digest.ts"
import { loopAction } from "../../../plan/itemIds.ts"
import { type Family, mostEntries, readAlone } from "../../../store/queries/retry.ts"
import type { RunRow } from "../../../store/queries/runs.ts"
import type { Reader } from "../../../store/Reader.ts"
import { firstOf } from "../../runtime/round/Round.ts"
import { invalid } from "../../values/refusals.ts"
import { hasEverSucceeded } from "./irreversibleAttempts.ts"
import type { KeptLoops } from "./KeptLoops.ts"
import { begunCalls, recoveriesInParent, recoveriesInRun, undosInParent } from "./recoveries.ts"
import { tooLarge } from "./source.ts"
import type { UndoneWork } from "./UndoneWork.ts"

/** Short, because a preview is asked for with these in its address. */
const idOf = (runId: string, round: number, node: string) => sha256(JSON.stringify([runId, round, node])).slice(0, 12)

/** The steps and children that a run has finished up to this round, oldest round first. */
const readFinished = Effect.fnUntraced(function* ({ client }: Reader, run: RunRow, lastRound: number) {
  const related = yield* Effect.promise(() => readAlone(client, run.no, 0, mostEntries))
  if (!related) return yield* tooLarge(mostEntries, "journal entries")
  return [...related.rounds].flatMap(([round, { opening }]) =>
    (round > lastRound ? [] : begunCalls(related, round))
      .filter(({ step }) => !step || hasEverSucceeded(step))
      .map(({ node, action, step }) => ({
        id: idOf(related.run.id, round, node),
        action,
        startedAt: step && firstOf(step).startedAt,
        seenAt: { runId: related.run.id, flow: opening.flow, round, node }
      }))
  )
})

type Finished = Effect.Success<ReturnType<typeof readFinished>>[number]

/** The steps that the operator has said were undone, oldest round first. */
export const findUndone = Effect.fnUntraced(function* (
  reader: Reader,
  run: RunRow,
  lastRound: number,
  ids: ReadonlySet<string>
) {
  const found = ids.size === 0 ? [] : (yield* readFinished(reader, run, lastRound)).filter(({ id }) => ids.has(id))
  if (found.length === ids.size) return found
  return yield* invalid("unknown_doubt", `Each of "undone" must be the id of one of the preview's doubts.`)
})

/** The first finished step or child, in a round before this one, whose undo has run. */
export const findFirstUndone = Effect.fnUntraced(function* (
  reader: Reader,
  run: RunRow,
  round: number,
  work: UndoneWork
) {
  if (!work.all.some((undo) => undo.round < round)) return undefined
  return (yield* readFinished(reader, run, round - 1)).find(
    ({ action, seenAt: { round: at, node } }) =>
      work.isUndone(at, node) || (action === loopAction && work.undoneInItems(at, node).length > 0)
  )
})

/** `line` is the run, its parent, and so on up. A parent of any size is read, as it is whenever it is driven. */
const recoveriesAbove = async ({ client }: Reader, line: ReadonlyArray<RunRow>) => {
  const found = []
  for (const { no, parentNo, parentRound } of line.slice(0, -1)) {
    const parent = await readAlone(client, parentNo!, parentRound ?? 0, 2 ** 30)
    if (parent)
      found.push(recoveriesInParent(parent, parentRound ?? 0, no), undosInParent(parent, parentRound ?? 0, no))
  }
  return found.flat()
}

/** Those that were said to be undone stay in the list, so that the answer can be changed. */
export const findMaybeUndone = Effect.fnUntraced(function* (
  kept: KeptLoops,
  family: Family,
  line: ReadonlyArray<RunRow>,
  undone: ReadonlyArray<Finished>,
  work: UndoneWork
) {
  const { run, round, record } = kept.top.source
  const { ordinal } = round.address
  const { reader } = round.env
  const arms = [...recoveriesInRun(kept, family), ...(yield* Effect.promise(() => recoveriesAbove(reader, line)))]
  const lastEnd = arms.reduce((latest, { endedAt }) => Math.max(latest, endedAt), -Infinity)
  // An arm in an item is taken to undo nothing in any other item.
  const planOf = (node: string) => kept.workAt(node)?.[0]
  const armsIn = new Set(
    arms.map(({ seenAt }) => (seenAt.runId === run.id && seenAt.round === ordinal ? planOf(seenAt.node) : undefined))
  )
  const isKept = ({ seenAt: { round: at, node } }: Finished) => {
    if (at < ordinal) return true
    const item = planOf(node)
    return (item ?? kept.top).keepsSuccess((item?.source.record ?? record).positions.get(node))
  }
  const isInReach = ({ action, seenAt: { round: at, node } }: Finished) => {
    if (at < ordinal || armsIn.has(undefined)) return true
    return planOf(node) ? armsIn.has(planOf(node)) : action !== loopAction
  }
  const undoneIds = new Set(undone.map(({ id }) => id))
  const hasSkipped = work.all.some(({ undone: end }) => end?.how !== "ran")
  const finished = arms.length > 0 || hasSkipped ? yield* readFinished(reader, run, ordinal) : []
  const isSkipped = ({ action, seenAt: { round: at, node } }: Finished) =>
    work.skippedAt(at, node) !== undefined || (action === loopAction && work.hasSkippedInItems(at, node))
  const isInDoubt = (step: Finished) => isSkipped(step) || (isInReach(step) && (step.startedAt ?? 0) <= lastEnd)
  const asked = finished.filter((step) => undoneIds.has(step.id) || (isKept(step) && isInDoubt(step)))
  const byId = new Map([...asked, ...undone].map((step) => [step.id, step]))
  const doubts = [...byId.values()].map((step) => ({
    ...step,
    undone: undoneIds.has(step.id),
    undoSkipped: isSkipped(step) || undefined
  }))
  const recoveries = doubts.length > 0 ? arms.map(({ action, seenAt }) => ({ action, seenAt })) : []
  return { doubts, recoveries }
})
