import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { expect, test, vi } from "vitest"
import { EngineStatus } from "../engine/runtime/EngineStatus.ts"
import { watchRuns } from "../operator/monitoring/changes.ts"
import { ask, join, listen } from "./test-support/people.ts"
import { asAdmin, serve } from "./test-support/serve.ts"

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

test("an approver hears only of changes to their own tasks, and of no run's id", async () => {
  const box = await serve()
  const ann = await join(box, "ann", "approver")
  const next = await listen(box, ann.headers)
  const change = { everything: true, runs: [] }
  const task = await ask(box, { assignees: [ann.email] })
  expect(await next()).toEqual(change)
  await box.api.reassign(task.id, [])
  expect(await next()).toEqual(change)

  const [heard, asOperator] = [next(), await listen(box, asAdmin)]
  await box.api.answer(task.id, true)
  await asOperator()
  await ask(box)
  await asOperator()
  // Joining a group ends the stream, so that it begins again with the group's tasks.
  await box.api.createGroup("finance", [ann.email])
  expect(await heard).toBeUndefined()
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
  const engine = Context.get(box.services, EngineStatus)
  const { watch } = engine
  const stopped = new Promise((resolve) => {
    vi.spyOn(engine, "watch").mockImplementation((listener) => {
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
