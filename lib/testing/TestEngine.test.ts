import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as Schema from "effect/Schema"
import { existsSync } from "node:fs"
import { readFile, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { describe, expect, it, vi } from "vitest"
import { Workspace } from "../engine/index.ts"
import { flowOf, makeSteps } from "../engine/test-support/steps.ts"
import { Action, DurableQueue, Flow, Interpreter, WaitFor } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { createTestEngine } from "./index.ts"
import { open } from "./test-support/open.ts"

class Declined extends Schema.TaggedError<Declined>()("Declined", {}) {}

const shape = { payload: { cents: Schema.Int }, success: Schema.Date, error: Declined }
const Charge = Action.make("charge", { ...shape, tier: "irreversible" })
const Pay = Flow.make("pay", { ...shape, body: (payload) => Charge.call(payload) })
const realCharge = Charge.toLayer(() => Effect.die("A real card was charged"))
const payments = Layer.merge(realCharge, Interpreter.layer(Pay))
const go = WaitFor.action.call({ name: "go" })

describe("replace", () => {
  it("refuses a flow, whose real code would run unnoticed", async () => {
    const Ask = Flow.make("ask", { payload: {}, success: Schema.String, prompt: () => "Well?" })
    const engine = await open(Interpreter.layer(Ask))
    for (const flow of [Pay, Ask]) expect(() => engine.replace(flow, () => "Yes")).toThrow("flow.action")
    engine.replace(Ask.action, () => "Yes")
    expect(await (await engine.start(Ask, {})).result()).toBe("Yes")
  })

  it.each([
    ["the engine's table", payments],
    ["a table of the file's own", Layer.provide(payments, Action.layerImplementations)],
    [
      "a flow's private table",
      Interpreter.layerWithImplementations(Pay, realCharge, { callbackIdentity: "process-local" })
    ],
    ["no table", Interpreter.layer(Pay)]
  ])("stands in for an action that is in %s, after a restart too", async (_, flows) => {
    const engine = await open(flows)
    engine.replace(Charge, ({ cents }) => new Date(cents))
    await engine.restart()
    expect(await (await engine.start(Pay, { cents: 5 })).result()).toEqual(new Date(5))
  })

  it("takes a promise or an Effect, and tells a typed failure from a defect", async () => {
    const engine = await open(payments)
    const payWith = (charge) => (engine.replace(Charge, charge), engine.start(Pay, { cents: 5 }))
    const afterRealWork = async () => new Date((await readFile(import.meta.filename)).length && 1)
    expect(await (await payWith(afterRealWork)).result()).toEqual(new Date(1))
    expect(await (await payWith(() => Effect.succeed(new Date(2)))).result()).toEqual(new Date(2))
    expect(await (await payWith(() => Promise.reject(new Declined()))).error()).toBeInstanceOf(Declined)
    await expect((await payWith(() => JSON.parse("{"))).error()).rejects.toThrow("JSON")
    await expect((await payWith(() => "no date")).result()).rejects.toThrow('the action "charge"')
  })
})

describe("restart", () => {
  it("cuts steps off: a sealed one runs again, an irreversible one is quarantined, and nothing is logged", async () => {
    const logged = vi.spyOn(Logger.defaultLogger, "log")
    const { step, layer, calls, hold } = makeSteps()
    const [done, sealed] = [step("done"), step("sealed")]
    const flow = flowOf(() => Node.andThen(done(), sealed()))
    const gate = hold("sealed")
    const engine = await open(Layer.merge(layer(flow), payments))
    engine.replace(Charge, () => Effect.never)
    const [run, payment] = [await engine.start(flow, {}), await engine.start(Pay, { cents: 5 })]

    await engine.restart()
    gate.release()
    expect(await run.result()).toBe("sealed")
    expect(calls).toEqual(["done", "sealed", "sealed"])
    expect(await payment.quarantine()).toMatchObject([{ cause: "outcome_unknown" }])
    await expect(payment.result()).rejects.toThrow('"pay" is quarantined as outcome_unknown')
    expect(logged).not.toHaveBeenCalled()
    logged.mockRestore()
  })

  it("loses a rollback, which lives in memory", async () => {
    const undone: Array<unknown> = []
    const { step, layer } = makeSteps()
    const book = step(
      "book",
      {},
      Flow.withRollback(Effect.succeed(1), () => Effect.sync(() => void undone.push(1)))
    )
    const flow = flowOf(() => Node.andThen(book(), go))
    const engine = await open(layer(flow))
    await (await engine.start(flow, {})).cancel()
    const run = await engine.start(flow, {})
    await engine.restart()
    await run.cancel()
    expect(undone).toEqual([1])
  })

  it("onto code that no longer fits quarantines the run, until code that fits is back", async () => {
    const { step, layer, calls } = makeSteps()
    const send = step("send", { tier: "irreversible" })
    const before = flowOf(() => Node.andThen(send(), go))
    const after = flowOf(() => Node.map(Node.andThen(send(), go), String))
    const engine = await open(layer(before))
    const run = await engine.start(before, {})

    await engine.restart({ flows: layer(after) })
    await engine.restart()
    await run.signal("go", 7)
    expect(await run.quarantine()).toMatchObject([{ cause: "plan_changed" }])
    await expect(engine.restart({ flows: Layer.effectDiscard(Effect.die(new Error("Bad deploy"))) })).rejects.toThrow(
      "Bad deploy"
    )
    await expect(run.status()).rejects.toThrow("its last restart failed")
    await engine.restart({ flows: layer(before) })
    expect([await run.result(), calls]).toEqual([7, ["send"]])
  })

  it("keeps a run's workspace, which goes when the engine closes", async () => {
    const { step, layer } = makeSteps()
    let path = ""
    const inWorkspace = (use) =>
      Effect.flatMap(Workspace.directory, (directory) => Effect.promise(() => use((path = join(directory, "a")))))
    const write = step(
      "write",
      { tier: "compensable" },
      inWorkspace((file) => writeFile(file, "kept").then(() => 0))
    )
    const read = step(
      "read",
      {},
      inWorkspace((file) => readFile(file, "utf8"))
    )
    const flow = flowOf(() => write().pipe(Node.andThen(go), Node.andThen(read())))
    const engine = await open(layer(flow))
    const run = await engine.start(flow, {})
    await engine.restart()
    await run.signal("go")
    expect(await run.result()).toBe("kept")

    await engine.close()
    expect(existsSync(/^.*signalbox-test-[\w-]+/.exec(path)![0])).toBe(false)
    await expect(run.status()).rejects.toThrow("The test engine is closed.")
  })
})

describe("settling", () => {
  it("waits for a queue's worker, and not for a layer that only listens", async () => {
    const queue = DurableQueue.make({ name: "sizes", payload: {}, success: Schema.Int, idempotencyKey: () => "" })
    const { step, layer } = makeSteps()
    const measure = step("measure", {}, DurableQueue.process(queue, {}))
    const flow = flowOf(() => measure())
    const worker = DurableQueue.worker(queue, () =>
      Effect.promise(async () => (await readFile(process.execPath)).length)
    )
    const listener = Layer.effectDiscard(Effect.forkScoped(Effect.promise(() => new Promise(() => undefined))))
    const engine = await open(Layer.mergeAll(layer(flow), worker, listener))
    expect(await (await engine.start(flow, {})).result()).toBeGreaterThan(0)
  })

  it("gives up an Effect that would wait, and a call that is under way when the engine closes", async () => {
    const engine = await open(payments)
    await expect(engine.runEffect(Effect.sleep(1))).rejects.toThrow("The effect waits for something")
    engine.replace(Charge, () => (void engine.close(), new Promise(() => undefined)))
    await expect(engine.start(Pay, { cents: 5 })).rejects.toThrow("The test engine is closed.")
  })
})

it("gives the flows their settings, and names what is wrong with a start", async () => {
  const needsKey = Layer.effectDiscard(Config.String("TEST_ENGINE_KEY"))
  await expect(createTestEngine(needsKey)).rejects.toThrow("TEST_ENGINE_KEY")
  await expect(createTestEngine({ default: payments } as never)).rejects.toThrow("The flows must be a Layer")
  const engine = await open(Layer.merge(needsKey, payments), { env: { TEST_ENGINE_KEY: "k" } })
  await expect(engine.start(Pay, { cents: 0.5 })).rejects.toThrow("cents")
  await expect(
    engine.start(
      flowOf(() => go, "stranger"),
      {}
    )
  ).rejects.toThrow("stranger")
})
