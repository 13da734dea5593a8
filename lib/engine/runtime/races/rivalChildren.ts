/** Waits until a child that is about to lose a join is no longer in the middle of an irreversible step. */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type { ChildPolicy } from "../../../flow/FlowRuntime/irreversibleWork.ts"
import { waitReasons } from "../../../store/entries.ts"
import { cancelChildIf, type FamilyWork, familyWork } from "../../../store/queries/familyWork.ts"
import { type Events, watchRuns } from "../../cluster/Events.ts"
import type { Round } from "../round/Round.ts"
import type { Scheduler } from "../Scheduler.ts"

export interface WaitingParts {
  readonly events: Events
  readonly scheduler: Pick<Scheduler, "lendingPlace">
}

/** News of another worker's run may be lost, so a wait for it is never longer than this. */
const pollMillis = 1_000
const longestRecheckMillis = 300_000

export const workOfChild = ({ env }: Round, childNo: number): Effect.Effect<FamilyWork> =>
  Effect.promise(() => familyWork(env.reader.client, childNo))

/** Gives the child's work once there is no more point in waiting for it. */
export const awaitChildAtRest = Effect.fnUntraced(function* (
  { events, scheduler }: WaitingParts,
  round: Round,
  childNo: number,
  policy: ChildPolicy
) {
  const changed = Latch.makeUnsafe(false)
  let family: ReadonlySet<number> | undefined
  const watcher = (runNos: ReadonlySet<number>) => {
    if (runNos.size === 0 || [...runNos].some((runNo) => family?.has(runNo) ?? true)) changed.openUnsafe()
  }
  const stopWatching = watchRuns(events, watcher)
  yield* Effect.addFinalizer(() => Effect.sync(stopWatching))

  let begunAtFirst = 0
  // What follows the join may take again what the loser is about to give back, so the loser's undos go first.
  const isAtWork = ({ isActive, isUnfinished, isCancelled, isUndoing, begun }: FamilyWork) =>
    isActive && (isUnfinished || isUndoing || (policy.mayFinish && begun > 0 && !isCancelled))
  // A child that goes on to a further irreversible step was not completed by the one that the join waited for.
  const hasLost = (work: FamilyWork) =>
    !policy.mayFinish || (begunAtFirst > 0 && work.begun > begunAtFirst) || !(isAtWork(work) || work.isUnfinished)

  while (true) {
    changed.closeUnsafe()
    const work = yield* workOfChild(round, childNo)
    family = work.runNos
    begunAtFirst ||= work.begun
    // This includes every rehearsal, which must neither write nor wait.
    if (round.isHalted) return { ...work, isUnfinished: work.isUnfinished || isAtWork(work) }
    if (policy.cancel && !work.hasEnded && !work.isCancelled && hasLost(work)) {
      yield* round.journal.command(cancelChildIf(childNo, hasLost, round.env.now()))
    } else if (isAtWork(work)) {
      const news = Effect.raceAllFirst([changed.await, round.halted.await, Effect.sleep(pollMillis)])
      yield* scheduler.lendingPlace(round.address.lease.runNo, news)
    } else return work
  }
}, Effect.scoped)

/** The names of the timers after which a parent looks at a child again begin with this. */
export const recheckPrefix = "Recheck/"

const rechecksOf = ({ waits }: Round, childNo: number) =>
  waits.all().filter(({ name }) => name.startsWith(`${recheckPrefix}${childNo}/`))

/** Only a child's end wakes its parent. So a parent that waits for less than that looks again, ever more rarely. */
export const scheduleRecheck = (round: Round, childNo: number, node: string | undefined): string => {
  const rechecks = rechecksOf(round, childNo)
  const name = rechecks.find(({ state }) => state === "open")?.name ?? `${recheckPrefix}${childNo}/${rechecks.length}`
  const dueAt = round.env.now() + Math.min(pollMillis * 2 ** rechecks.length, longestRecheckMillis)
  const message = "The join waits to learn what an irreversible step of a child run did."
  round.waits.open(name, node, { reason: waitReasons.timer, dueAt, detail: { message } })
  return name
}

export const closeRechecks = (round: Round, childNo: number): void => {
  for (const { name } of rechecksOf(round, childNo)) round.waits.close(name)
}
