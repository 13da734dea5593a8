import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Logger from "effect/Logger"
import { expect, it } from "vitest"
import { backgroundLoop } from "./background.ts"

it("a loop outlives its failures, logs a run of them once, and ends with its scope", async () => {
  const lines = []
  const logger = Logger.make(({ logLevel, message }) => void lines.push(`${logLevel}: ${String(message)}`))
  const turns = [Effect.void, Effect.fail("down"), Effect.die("still down"), Effect.void]
  const [done, stopped] = [Latch.makeUnsafe(false), Latch.makeUnsafe(false)]
  const last = Effect.onInterrupt(Effect.andThen(done.open, Effect.never), () => stopped.open)
  const loop = backgroundLoop(
    "Sweeping",
    Effect.suspend(() => turns.shift() ?? last)
  )
  await Effect.runPromise(Effect.andThen(loop, done.await).pipe(Effect.scoped, Effect.provide(Logger.layer([logger]))))
  expect(lines).toEqual(["Warn: Sweeping failed, and will be tried again", "Info: Sweeping works again"])
  expect(Latch.isOpen(stopped)).toBe(true)
})
