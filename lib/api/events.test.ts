import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { expect, test, vi } from "vitest"
import { Control } from "../engine/Control.ts"
import { watchRuns } from "../operator/changes.ts"
import { asAdmin, serve } from "./test-support/serve.ts"

const listen = async (box, headers) => {
  const reply = await box.send("/api/v1/events", { headers })
  expect(reply.headers.get("content-type")).toBe("text/event-stream")
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader()
  expect((await reader.read()).value).toMatch(/^:/)

  /** The next change, or undefined once the stream has ended. */
  return async () => {
    for (;;) {
      const { done, value } = await reader.read()
      if (done) return undefined
      if (value.startsWith("data: ")) return JSON.parse(value.slice("data: ".length))
    }
  }
}

test("the stream opens with a comment, and names a run that changed", async () => {
  const box = await serve()
  const next = await listen(box, asAdmin)
  await box.api.startRun({ flow: "Wait", payload: {}, id: "eu/7 #?é" })
  expect(await next()).toEqual({ everything: false, runs: ["eu/7 #?é"] })
})

test("more changes than can be named gather into one event about everything", async () => {
  const box = await serve()
  const start = () => box.api.startRun({ flow: "Wait", payload: {} })
  const gathered = await Effect.gen(function* () {
    const changes = yield* watchRuns({ name: "a slow reader", role: "viewer" })
    yield* Effect.promise(() => Promise.all(Array.from({ length: 101 }, start)))
    return yield* Stream.runCollect(Stream.take(changes, 1))
  }).pipe(Effect.scoped, Effect.runPromiseWith(box.services))
  expect(gathered).toEqual([{ everything: true, runs: [] }])
})

test("someone who may not read runs is told of a change, and of no run's id", async () => {
  const box = await serve()
  const session = await box.signInByLink()
  await box.database.user.updateMany({ data: { role: "approver" } })
  const next = await listen(box, session)
  await box.api.startRun({ flow: "Wait", payload: {} })
  expect(await next()).toEqual({ everything: true, runs: [] })
})

test("signing out ends that session's stream and no other", async () => {
  const box = await serve()
  const session = await box.signInByLink()
  const [mine, other] = [await listen(box, session), await listen(box, asAdmin)]
  await box.client(session).signOut()
  expect(await mine()).toBeUndefined()
  const { id } = await box.api.startRun({ flow: "Wait", payload: {} })
  expect((await other()).runs).toEqual([id])
})

test("a listener that leaves stops watching the engine", async () => {
  const box = await serve()
  const control = Context.get(box.services, Control)
  const { watch } = control
  const stopped = new Promise((resolve) => {
    vi.spyOn(control, "watch").mockImplementation((listener) => {
      const stop = watch(listener)
      return () => resolve(stop() ?? "stopped")
    })
  })
  const reader = (await box.send("/api/v1/events", { headers: asAdmin })).body.getReader()
  await reader.read()
  await reader.cancel()
  expect(await stopped).toBe("stopped")
})

test("closing the server ends its streams", async () => {
  const box = await serve()
  const next = await listen(box, asAdmin)
  await box.stop()
  expect(await next()).toBeUndefined()
})
