import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { MixedScheduler, Scheduler } from "effect/Scheduler"
import * as Schema from "effect/Schema"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { Action, Flow, Interpreter } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { makeWorld } from "../../test-support/world.ts"

/** Gives a way to run this many steps at once, on an engine that has run some already. */
const fanOver = async ({ value = Schema.Int, work = Effect.void, services = Layer.empty }) => {
  const Step = Action.make("step", { payload: { n: value }, success: value })
  const Fan = Flow.make("fan", {
    payload: { count: Schema.Int },
    success: Schema.Any,
    body: ({ count }) => Node.all(Object.fromEntries(Array.from({ length: count }, (_, n) => [n, Step.call({ n })])))
  })
  const code = Layer.merge(
    Step.toLayer(({ n }) => Effect.as(work, n)),
    Interpreter.layer(Fan)
  )
  const engine = await (await makeWorld()).start(Layer.provide(code, services))
  const run = (count) => engine.run(Fan.execute({ count }))
  await run(2)
  return run
}

describe("a step", () => {
  it("derives no codec from its schemas", async () => {
    const toCodecJson = vi.fn(() => undefined)
    const run = await fanOver({ value: Schema.declare(Number.isInteger, { toCodecJson }) })
    expect(toCodecJson).toHaveBeenCalled()
    toCodecJson.mockClear()
    await run(100)
    expect(toCodecJson).not.toHaveBeenCalled()
  })

  it("captures no stack", async () => {
    const run = await fanOver({})
    const captured = vi.spyOn(Error, "captureStackTrace")
    const construct = vi.fn(Reflect.construct)
    vi.stubGlobal("Error", new Proxy(Error, { construct }))
    onTestFinished(() => captured.mockRestore())
    onTestFinished(vi.unstubAllGlobals)
    await run(200)
    // The database's client may capture one for each statement.
    expect(captured.mock.calls.length + construct.mock.calls.length).toBeLessThan(50)
  })

  it("takes few turns of Effect's run loop", async () => {
    const scheduler = new MixedScheduler()
    const turns = vi.spyOn(scheduler, "shouldYield")
    const run = await fanOver({ services: Layer.succeed(Scheduler, scheduler) })
    turns.mockClear()
    await run(100)
    expect(turns.mock.calls.length / 100).toSatisfy((each) => each > 10 && each < 55)
  })

  it("among very many does not hold up the event loop until all have begun", async () => {
    let begun = 0
    let begunAtNextTurn
    const work = Effect.sync(() => {
      if (++begun === 3) setImmediate(() => (begunAtNextTurn = begun))
    })
    const run = await fanOver({ work })
    expect(Object.keys(await run(600))).toHaveLength(600)
    expect(begunAtNextTurn).toBeLessThan(300)
  })
})
