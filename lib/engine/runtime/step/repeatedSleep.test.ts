import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { expect, it, onTestFinished } from "vitest"
import { Action, DurableClock, DurableDeferred, Flow, Interpreter } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { createTestEngine } from "../../../testing/index.ts"
import { inOrder } from "../../analysis/adopt/test-support/park.ts"
import { openDesk } from "../questions/test-support/desk.ts"

it("a loop that sleeps under one name sleeps at each turn, through restarts", async () => {
  const Remind = Action.make("remind", { payload: {} })
  const Dunning = Flow.make("dunning", { payload: {}, body: () => Remind.call({}) })
  const sent: Array<string> = []
  const send = Action.make({
    name: "send",
    tier: "irreversible",
    execute: Effect.sync(() => void sent.push("reminder"))
  })
  const turn = Effect.andThen(DurableClock.sleep({ name: "next reminder", duration: "1 day" }), send)
  const reminding = Remind.toLayer(() => Effect.all([turn, turn, turn], { discard: true }))
  const engine = await createTestEngine(Layer.merge(reminding, Interpreter.layer(Dunning)))
  onTestFinished(() => engine.close())

  const run = await engine.start(Dunning, {})
  for (const days of [1, 2, 3]) {
    await engine.restart()
    await engine.skip("1 day")
    expect(sent).toHaveLength(days)
  }
  await run.result()
})

const nap = DurableClock.sleep({ name: "nap", duration: "1 day" })
const clock = DurableClock.make({ name: "nap", duration: "1 day" })
const Nap = Action.make("nap", { payload: {} })

it.each([
  ["steps of a plan", () => Node.andThen(Nap.call({}), Nap.call({})), (once) => once],
  [
    "steps inside one step",
    () => Nap.call({}),
    (once) => Effect.forEach(["a", "b"], (name) => Action.make({ name, execute: once }), { discard: true })
  ]
])("two %s that sleep under one name each sleep in full", async (_, body, implement) => {
  const Naps = Flow.make("naps", { payload: {}, body })
  let woken = 0
  const once = Effect.asVoid(Effect.map(nap, () => woken++))
  const napping = Nap.toLayer(() => implement(once))
  const engine = await createTestEngine(Layer.merge(napping, Interpreter.layer(Naps)))
  onTestFinished(() => engine.close())

  const run = await engine.start(Naps, {})
  for (const days of [1, 2]) {
    await engine.restart()
    await engine.skip("1 day")
    expect(woken).toBe(days)
  }
  await run.result()
})

it("steps that share a clock with no recorded sleeper, as 0.1.0 stored it, keep its due time", async () => {
  const code = ({ step }) => {
    const [a, b, c] = ["a", "b", "c"].map((name) => step(name, {}, Effect.as(nap, null)))
    return () => inOrder(Node.all({ a: a(), b: b() }), c())
  }
  const desk = await openDesk(code)
  const { wait } = desk.world.client
  const clocks = () => wait.findMany({ where: { state: "open" }, select: { name: true, dueAt: true } })
  const shared = await wait.findFirstOrThrow({ where: { name: "DurableClock/nap" } })
  const { node } = JSON.parse(shared.detail)
  await wait.deleteMany({ where: { id: { not: shared.id } } })
  await wait.update({ where: { id: shared.id }, data: { detail: JSON.stringify({ node }) } })

  await desk.deploy(code)
  await desk.signal()
  expect(await clocks()).toEqual([{ name: shared.name, dueAt: shared.dueAt }])

  const token = DurableDeferred.tokenFromExecutionId(clock.deferred, { flow: { _tag: "flow" }, executionId: "run" })
  await desk.run(DurableDeferred.succeed(clock.deferred, { token, value: undefined }))
  expect(await desk.rest()).toBe("suspended")
  expect(await clocks()).toMatchObject([{ name: expect.stringContaining("nap~") }])
})
