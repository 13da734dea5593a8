/** Follows a run to its end, through restarts of the server. */
import type { Run } from "../definition/index.ts"
import { makeChanges } from "./changes.ts"
import { type ApiError, isOutage } from "./errors.ts"
import { backoff, pause } from "./pause.ts"
import type { Routes } from "./routes.ts"
import type { Transport } from "./transport.ts"

/** How to wait for a run. */
export interface WaitOptions {
  /** Stops the waiting, and not the run. The call rejects with the signal's reason. */
  readonly signal?: AbortSignal | undefined
  /** Called at each attempt that finds the server down. The waiting goes on. */
  readonly onOutage?: ((error: ApiError) => void) | undefined
}

const endings: ReadonlySet<Run["status"]> = new Set(["completed", "failed", "cancelled"])

export const makeWatcher = ({ openEvents, hasReached }: Transport, routes: Routes) => {
  const onChange = makeChanges(openEvents)

  /** An address at which nothing has ever answered is more likely a mistake than an outage. */
  const patiently = async <A>(read: () => Promise<A>, { signal, onOutage }: WaitOptions): Promise<A> => {
    for (let failures = 0; ; failures++) {
      try {
        return await read()
      } catch (error) {
        if (!isOutage(error) || !hasReached()) throw error
        onOutage?.(error)
        await pause(backoff(failures), signal)
      }
    }
  }

  async function* watchRun(id: string, options: WaitOptions = {}): AsyncGenerator<Run, void> {
    let [isStale, wake, last] = [true, () => {}, ""]
    const stopListening = onChange(id, () => {
      isStale = true
      wake()
    })
    try {
      for (;;) {
        if (!isStale) await pause(undefined, options.signal, (end) => (wake = end))
        isStale = false
        const run = await patiently(() => routes.getRunBrief(id, options.signal), options)
        const text = JSON.stringify(run)
        if (text !== last) yield run
        if (endings.has(run.status)) return
        last = text
      }
    } finally {
      stopListening()
    }
  }

  return { patiently, watchRun }
}

export type Watcher = ReturnType<typeof makeWatcher>
