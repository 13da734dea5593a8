import * as Effect from "effect/Effect"
import { expect, onTestFinished, test } from "vitest"
import { listen } from "./listen.ts"
import { confineToLoopback } from "./loopback.ts"

/** Whether a server of ours on `host` answers, once the port that `confined` picks is confined. */
const answers = (host: string, confined: (port: number) => number) =>
  Effect.gen(function* () {
    const port = yield* listen({ host, port: 0 }, (_, response) => response.end())
    onTestFinished(confineToLoopback(confined(port)))
    return yield* Effect.isSuccess(Effect.tryPromise(() => fetch(`http://${host}:${port}`)))
  }).pipe(Effect.scoped, Effect.runPromise)

test("a connection on 127.0.0.1 is served", async () => {
  expect(await answers("127.0.0.1", (port) => port)).toBe(true)
})

// Only Linux has a second local address to stand in for a network interface.
test.runIf(process.platform === "linux")("one on another address is dropped, on that port alone", async () => {
  expect(await answers("127.0.0.2", (port) => port + 1)).toBe(true)
  expect(await answers("127.0.0.2", (port) => port)).toBe(false)
})
