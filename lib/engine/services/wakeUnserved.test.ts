import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Logger from "effect/Logger"
import { expect, it } from "vitest"
import { makeEvents } from "../cluster/Events.ts"
import { keepWakingUnserved } from "./wakeUnserved.ts"

it("a worker that fails to announce its flows says so, and still wakes the runs that lacked them", async () => {
  const seen: Array<string> = []
  const logger = Logger.make(({ logLevel }) => void seen.push(logLevel))
  const [events, woken] = [makeEvents(), Latch.makeUnsafe(false)]
  const announce = async () => {
    if (seen.push("announce") === 1) throw new Error("The connection was reset")
  }
  const command = async () => {
    seen.push("wake")
    return woken.openUnsafe() as never
  }
  const parts = { events, cluster: { announce }, activeRuns: { isOpen: true }, writer: { command }, now: () => 0 }

  await Effect.gen(function* () {
    yield* keepWakingUnserved(parts)
    events.emit("workerChanged")
    events.emit("mayServeMore")
    yield* woken.await
  }).pipe(Effect.scoped, Effect.provide(Logger.layer([logger])), Effect.runPromise)
  expect(seen.slice(0, 4)).toEqual(["announce", "Warn", "announce", "wake"])
})
