import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, onTestFinished, test } from "vitest"
import { Action, Flow, Interpreter, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { createTestEngine } from "../../testing/index.ts"
import { serveCommands } from "../test-support/shell.ts"
import { showRun } from "./showRun.ts"
import { decideRepeat } from "./steer.ts"

const any = { payload: {}, success: Schema.Any, error: Schema.Any }
const [Prepare, Fulfil] = ["Prepare", "Fulfil"].map((name) => Action.make(name, any))
const Order = Flow.make("Order", {
  ...any,
  body: () => Prepare.call({}).pipe(Node.andThen(WaitFor.action.call({ name: "go" })), Node.andThen(Fulfil.call({})))
})

const payingIn = (step, paid) => {
  const execute = Effect.sync(() => `receipt ${paid.push(step.name)}`)
  const pay = Action.make({ name: "Pay", tier: "irreversible", success: Schema.String, execute })
  const other = step === Prepare ? Fulfil : Prepare
  return Layer.mergeAll(
    step.toLayer(() => pay),
    other.toLayer(() => Effect.void),
    Interpreter.layer(Order)
  )
}

test("a step that may repeat is decided by its name", async () => {
  const paid = []
  const before = await serveCommands({ flows: payingIn(Prepare, paid) })
  await before.api.startRun({ flow: "Order", id: "order", payload: {} })
  await before.reaches("order", "suspended")
  await before.stop()

  const Added = Flow.make("Added", { ...any, body: () => Node.succeed(null) })
  const flows = Layer.merge(payingIn(Fulfil, paid), Interpreter.layer(Added))
  const { command, api, reaches } = await serveCommands({ flows, directory: before.directory })
  await api.signal("order", "go", null)
  await reaches("order", "quarantined")
  expect((await command(showRun, { id: "order" })).stdout).toContain("signalbox runs decide-repeat")
  const decide = (step) => command(decideRepeat, { id: "order", step: [step], decision: "reuse" })
  expect(await decide("Refund")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("not held before this step")
  })
  expect(await decide("Pay")).toMatchObject({ code: 0 })
  expect([(await reaches("order", "completed")).result, paid]).toEqual(["receipt 1", ["Prepare"]])
})

test("in the test engine, a restart on other flows is a deploy", async () => {
  const paid = []
  const engine = await createTestEngine(payingIn(Prepare, paid))
  onTestFinished(engine.close)
  const run = await engine.start(Order, {})
  await engine.restart({ flows: payingIn(Fulfil, paid) })
  await run.signal("go")
  expect(await run.quarantine()).toMatchObject([{ cause: "may_repeat" }])
  await run.decideRepeat("run")
  expect([await run.result(), paid]).toEqual(["receipt 2", ["Prepare", "Fulfil"]])
})
