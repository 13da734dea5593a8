/** Keeps the search index and the tallies up with the runs, in the background and off the engine's write path. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Semaphore from "effect/Semaphore"
import { EngineStatus } from "../../engine/runtime/EngineStatus.ts"
import { Database } from "../../store/database/Database.ts"
import { type Arrival, findArrivals, findUntallied, takeIn, takeInEnds } from "../../store/listing/intake.ts"
import { makeWatermark } from "../../store/listing/watermark.ts"
import { findValue } from "../../store/queries/journal.ts"
import { yieldToEventLoop } from "../../store/queries/query.ts"
import { searchText } from "./searchText.ts"
import { maxValueLength } from "../values/values.ts"
import { backgroundLoop } from "../../background.ts"

const gathering = "1 second"
/** Behind a pooler, news is said to be lost all the time. */
const betweenSweeps = "10 seconds"
const batchSize = 500
const batchCharacters = 256 * 1024
/** Past this many changed runs, it is as cheap to look at every open one. */
const mostChanged = 50_000

export class RunIndex extends Context.Service<
  RunIndex,
  {
    /** Takes in all that is committed, and gives the newest run's number. Gives nothing if the database fails. */
    readonly catchUp: Effect.Effect<number | undefined>
  }
>()("signalbox/RunIndex") {}

const pause = Effect.promise(yieldToEventLoop)

/** Takes in some of the runs after this number, and gives the number up to which none is left. */
const takeInBatch = Effect.fnUntraced(function* (after: number, through: number) {
  const batch: Array<Arrival & { text: string }> = []
  let characters = 0
  for (const run of yield* findArrivals(after, through, batchSize)) {
    const payload = run.isLarge
      ? yield* Effect.tap(findValue(run.no, 0, 0, "input", maxValueLength), pause)
      : { data: run.data ?? "", text: run.input }
    const text = searchText(run, payload)
    batch.push({ ...run, text })
    if ((characters += text.length) > batchCharacters) break
  }
  if (batch.length === 0) return through
  yield* takeIn(batch, yield* Clock.currentTimeMillis)
  return batch.at(-1)!.no
})

const endsOf = (nos: ReadonlyArray<number>) =>
  Effect.flatMap(Clock.currentTimeMillis, (now) => Effect.andThen(takeInEnds(nos, now), pause))

const sweep = Effect.gen(function* () {
  for (let nos = yield* findUntallied(0, 2_000); nos.length > 0; nos = yield* findUntallied(nos.at(-1)!, 2_000)) {
    yield* endsOf(nos)
  }
})

/** Works until the scope closes. */
export const makeRunIndex = Effect.gen(function* () {
  const engine = yield* EngineStatus
  const database = yield* Database
  const oneAtATime = yield* Semaphore.make(1)
  const news = yield* Latch.make(true)
  const lost = yield* Latch.make(false)
  const watermark = makeWatermark()
  const changed = new Set<number>()
  // Runs may have ended unheard: before this process began, during a pass that was cut short, or while news was lost.
  let mustSweep = true
  let hasComplained = false

  const note = (nos: ReadonlySet<number>) => {
    if (nos.size === 0) return void lost.openUnsafe()
    if (changed.size > mostChanged) mustSweep = true
    else for (const no of nos) changed.add(no)
    news.openUnsafe()
  }
  yield* Effect.acquireRelease(
    Effect.sync(() => engine.watch(note)),
    (stop) => Effect.sync(stop)
  )

  const pass = Effect.gen(function* () {
    const [nos, sweeps] = [[...changed], mustSweep]
    changed.clear()
    mustSweep = false
    const { indexed, newest, settled } = yield* watermark.read
    for (let last = indexed; last < newest; yield* pause) last = yield* takeInBatch(last, newest)
    if (settled > indexed) yield* watermark.raise(settled)
    // Ends come second, so that a start which another process was taking in is there by now.
    if (sweeps) yield* sweep
    else for (let at = 0; at < nos.length; at += 2_000) yield* endsOf(nos.slice(at, at + 2_000))
    hasComplained = false
    return newest
  })

  const complain = (defect: unknown) => {
    if (hasComplained) return Effect.void
    hasComplained = true
    return Effect.logWarning("Runs cannot be indexed, so search is off and the charts are behind", defect)
  }

  const catchUp = pass.pipe(
    Effect.onError(() => Effect.sync(() => (mustSweep = true))),
    Effect.catchDefect((defect) => Effect.as(complain(defect), undefined)),
    Semaphore.withPermit(oneAtATime),
    Effect.provideService(Database, database)
  )

  const gathered = news.await.pipe(Effect.andThen(Effect.sleep(gathering)), Effect.andThen(news.close))
  yield* backgroundLoop("Indexing runs", Effect.andThen(gathered, catchUp))
  const askForSweep = lost.await.pipe(
    Effect.andThen(lost.close),
    Effect.andThen(Effect.sync(() => (mustSweep = true))),
    Effect.andThen(news.open)
  )
  yield* backgroundLoop("Finding runs that were not indexed", askForSweep, Effect.sleep(betweenSweeps))
  return RunIndex.of({ catchUp })
})
