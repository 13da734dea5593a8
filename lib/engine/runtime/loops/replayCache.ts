/**
 * Keeps the results of finished items from one preview to the next. Such an item never changes, so the loaded code need
 * replay it only once, however many answers are forecast. A drive never uses this.
 */
import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import { isDeepStrictEqual } from "node:util"
import { deserialize, serialize } from "node:v8"
import type { ItemResult, ReplayCache } from "../../../flow/FlowRuntime/loops.ts"
import type { Passwords } from "../../../store/secrets/passwords.ts"
import { memoPerCode } from "../questions/memo.ts"
import { hasStaleItems } from "../questions/staleAnswers.ts"
import type { Loop, Round } from "../round/Round.ts"

interface CachedLoop {
  /** Previews that come together take turns, so that only the first replays. */
  readonly turn: Semaphore.Semaphore
  /** Serialized, because the flow's code may change a result that it is given. */
  readonly pages: Array<Buffer>
  bytes: number
  passwords: Passwords
}

const cachedLoops = memoPerCode<string, CachedLoop>(1_000)
const mostBytes = 64 * 2 ** 20
const pageSize = 500

/** Gives nothing if a copy would differ, as that of a class's instance does. Such items are replayed each time. */
const pageOf = (results: ReadonlyArray<ItemResult>): Buffer | undefined => {
  try {
    const page = serialize(results)
    return isDeepStrictEqual(deserialize(page), results) ? page : undefined
  } catch {
    return undefined
  }
}

/** Drops the loops that were used longest ago, and gives whether `loop` then has room to grow. */
const makeRoom = (all: Map<string, CachedLoop>, loop: CachedLoop): boolean => {
  let bytes = [...all.values()].reduce((sum, other) => sum + other.bytes, 0)
  for (const [key, other] of all) {
    if (bytes < mostBytes || other === loop) break
    bytes -= other.bytes
    all.delete(key)
  }
  return loop.bytes < mostBytes
}

export const replayCacheOf = (round: Round, loop: Loop): ReplayCache | undefined => {
  const { env, address, passwords, top } = round
  const { no, digest, progress } = loop.recorded
  if (!round.isPreview || progress.finished.length === 0) return undefined
  // What a damaged item gives depends on whether the preview supposes a resume.
  if (top.stored.waits.some(({ name }) => name.startsWith("Consent/evidence/"))) return undefined
  const all = cachedLoops(env)
  // A deleted run's id may be used again, and an adoption changes what the items are replayed on.
  const beganAt = round.stored.rows.find(({ seq }) => seq === no)?.at
  const record = [address.runId, beganAt, address.ordinal, top.planRows.at(-1)!.data]
  const key = JSON.stringify([...record, no, digest, top.nodes.digest])
  const cached = all.get(key) ?? { turn: Semaphore.makeUnsafe(1), pages: [], bytes: 0, passwords: [] }
  all.delete(key)
  all.set(key, cached)

  const fresh: Array<ItemResult> = []
  const store = () => {
    const results = fresh.splice(0)
    // Only a replay finds a stale answer, so the items of a loop that has one are replayed each time.
    const isSound = results.length > 0 && !hasStaleItems(loop) && !round.quarantine
    const page = isSound && makeRoom(all, cached) ? pageOf(results) : undefined
    if (!page) return
    cached.pages.push(page)
    cached.bytes += page.length
    cached.passwords = [...new Set([...cached.passwords, ...passwords.all])]
  }
  return {
    add: (result) => {
      if (fresh.push(result) >= pageSize) store()
    },
    around: (take, replayRest) =>
      Effect.gen(function* () {
        passwords.learn(cached.passwords)
        for (const page of cached.pages) {
          for (const result of deserialize(page) as ReadonlyArray<ItemResult>) take(result)
          yield* Effect.yieldNow
        }
        yield* replayRest
        store()
      }).pipe(cached.turn.withPermits(1))
  }
}
