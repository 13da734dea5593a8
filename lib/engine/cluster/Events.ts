/** What a worker hears, from its own commits or from other workers. Each part listens for what concerns it. */
import { EventEmitter } from "node:events"
import type { News } from "../../store/write/changes.ts"

export type Events = EventEmitter<{
  /** This worker has made a commit. */
  committed: [news: News]
  /** A commit of any worker has changed these runs. An empty set means that any run may have changed. */
  runsChanged: [runNos: ReadonlySet<number>]
  /** Another worker has changed these runs, or may have changed any. */
  changedElsewhere: [runNos?: ReadonlyArray<number>]
  /** There may be pending runs to claim: ordinary ones, or suspects that a process has died on several times. */
  workOffered: [ordinary: boolean, suspects: boolean]
  timerSet: [dueAt: number]
  /** These queues, or any, may have an item to take. */
  itemsOffered: [queues?: Iterable<string>]
  /** This worker has loaded other code, or has begun or ceased to take runs. */
  workerChanged: []
  /** A run that parked for want of a flow or a worker may now be able to go on. */
  mayServeMore: []
  /** This worker was taken for dead, lost all that it held, and has joined again. */
  rejoined: []
  storeFailed: []
}>

export const makeEvents = (): Events => (new EventEmitter() as Events).setMaxListeners(0)

/** Calls `listener` after each `runsChanged`, once the commit has been acknowledged. Gives the way to stop. */
export const watchRuns = (events: Events, listener: (runNos: ReadonlySet<number>) => void): (() => void) => {
  const deferred = (runNos: ReadonlySet<number>) => queueMicrotask(() => listener(runNos))
  events.on("runsChanged", deferred)
  return () => void events.off("runsChanged", deferred)
}
