/** What outlives a crash: a database, and a clock that moves only when it is told to. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Scope from "effect/Scope"
import * as TestClock from "effect/testing/TestClock"
import type { Database } from "../store/database/Database.ts"

/** The clock begins at this time, unless it is given another. */
export const epoch = Date.UTC(2030, 0, 1)

export const openGround = async <E>(database: Layer.Layer<Database, E>, now = epoch) => {
  const scope = Scope.makeUnsafe()
  const built = await Effect.runPromise(Layer.buildWithScope(Layer.merge(database, TestClock.layer()), scope))
  const onClock = Effect.runPromiseWith(built)
  const clock = await onClock(TestClock.testClockWith(Effect.succeed))
  await onClock(clock.setTime(now))
  // The store keeps whole milliseconds, which is all that a real clock gives it.
  const sleep = (duration: Duration.Duration) => clock.sleep(Duration.millis(Math.ceil(Duration.toMillis(duration))))

  return {
    services: Context.add(built, Clock.Clock, { ...clock, sleep }),
    now: () => clock.currentTimeMillisUnsafe(),
    /** When the next fiber that sleeps on the clock wakes. */
    nextWake: (): number | undefined => clock.stateUnsafe().sleeps[0]?.[0],
    setTime: (time: number) => onClock(clock.setTime(time)),
    advance: (duration: Duration.Input) => onClock(clock.adjust(duration)),
    close: () => Effect.runPromise(Scope.close(scope, Exit.void))
  }
}

export type Ground = Awaited<ReturnType<typeof openGround>>
