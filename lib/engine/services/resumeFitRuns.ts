/**
 * Lets a run that is held as `plan_changed` go on once code that fits it is loaded. It is no consent to anything: the
 * drive that follows makes every check again, and holds the run anew if it finds what a rehearsal cannot see.
 */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import { backgroundLoop, realSleep } from "../../background.ts"
import type { PrismaClient } from "../../store/database/Database.ts"
import { findUntriedHolds, settleCodeHolds, type TriedHold } from "../../store/quarantine/codeHolds.ts"
import { yieldToEventLoop } from "../../store/queries/query.ts"
import type { Writer } from "../../store/write/Writer.ts"
import type { Trouble } from "../analysis/check/runs.ts"
import type { Cluster } from "../cluster/Cluster.ts"
import type { Events } from "../cluster/Events.ts"
import type { ActiveRuns } from "../runtime/ActiveRuns.ts"
import type { Registry } from "../runtime/code/Registry.ts"

interface Parts {
  readonly client: PrismaClient
  readonly events: Events
  readonly registry: Pick<Registry, "code" | "fingerprintOf">
  readonly cluster: Pick<Cluster, "announce" | "isShared">
  readonly activeRuns: Pick<ActiveRuns, "isOpen">
  readonly writer: Pick<Writer, "command">
  readonly findTrouble: (runNo: number) => Effect.Effect<Trouble | undefined>
  readonly now: () => number
}

/** Small, since other commits wait while a page is written. */
const pageSize = 25

/** Another worker may be about to hold a run just as this one joins, and so miss it and be missed by it. */
const secondLookMillis = 15_000

/** Tries the loaded code on every hold that it has not met, or on those of some runs. It stops if the code changes. */
const tryHolds = Effect.fnUntraced(function* (parts: Parts, among?: Array<number>) {
  const { client, registry, cluster, activeRuns, writer, findTrouble, now } = parts
  const [code, fingerprint] = [registry.code, registry.fingerprintOf()]
  for (let after = 0; ;) {
    const holds = yield* Effect.promise(() => findUntriedHolds(client, fingerprint, { after, take: pageSize, among }))
    if (holds.length === 0) return
    // A worker whose code does not fit must know of this one, so that it passes the run on and does not hold it again.
    if (after === 0) yield* Effect.promise(cluster.announce)
    const tried: Array<TriedHold> = []
    for (const hold of holds) {
      const trouble = yield* findTrouble(hold.runNo)
      if (registry.code !== code || !activeRuns.isOpen) return
      tried.push({ ...hold, fits: !trouble, message: trouble?.cause === "plan_changed" ? trouble.message : undefined })
      yield* Effect.promise(yieldToEventLoop)
    }
    yield* Effect.promise(() => writer.command(settleCodeHolds(tried, fingerprint, now())))
    after = holds.at(-1)!.runNo
  }
})

/** Only this worker's own code sets it off, never another worker's hold. So no two workers can pass a run to and fro. */
export const keepResumingFitRuns = Effect.fnUntraced(function* (parts: Parts) {
  const { events, registry, activeRuns, cluster } = parts
  const isDue = Latch.makeUnsafe(true)
  /** The code that has been tried on every hold. */
  let triedCode: string | undefined
  /** A drive that began before a reload may hold its run after it. */
  const justHeld = new Set<number>()
  events.on("workerChanged", () => void isDue.openUnsafe())
  events.on("committed", ({ quarantined }) => {
    for (const runNo of quarantined) justHeld.add(runNo)
    if (quarantined.length > 0) isDue.openUnsafe()
  })

  const work = Effect.gen(function* () {
    isDue.closeUnsafe()
    if (!activeRuns.isOpen) return
    const [code, held] = [registry.code, [...justHeld]]
    const isNewCode = code !== triedCode
    justHeld.clear()
    // If this turn fails, the next looks at every hold.
    triedCode = undefined
    if (isNewCode) yield* tryHolds(parts)
    else while (held.length > 0) yield* tryHolds(parts, held.splice(0, 500))
    triedCode = code
  })
  const run = Effect.runPromiseWith(yield* Effect.context())
  // Events that come close together count as one. The work has a fiber of its own, which a test engine waits for.
  const turn = Effect.andThen(
    isDue.await,
    Effect.promise((signal) => yieldToEventLoop().then(() => run(work, { signal })))
  )
  yield* backgroundLoop(
    "Trying the loaded code on held runs",
    Effect.onError(turn, () => isDue.open)
  )

  if (!cluster.isShared) return
  const lookAgain = Effect.sync(() => {
    triedCode = undefined
    isDue.openUnsafe()
  })
  yield* Effect.forkScoped(Effect.andThen(realSleep(secondLookMillis), lookAgain))
})
