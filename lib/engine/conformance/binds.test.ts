import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, DurableQueue, Graph, HumanTask, Interpreter } from "../../flow/index.ts"
import { refusalsOf } from "../../flow/interpreter/errors.ts"
import { driveGraph } from "../../flow/interpreter/interpret.ts"
import { Node } from "../../plan/index.ts"
import { confirm, flowOf, id, launch, launchHandler, pay, signalled, sleep, step } from "./test-support/stage.ts"

const answerYes = async (run, runId = id) => {
  const [{ detail }] = (await run.waitsWhen((waits) => waits.some(isQuestion), runId)).filter(isQuestion)
  await run.engine.run(HumanTask.answer({ token: detail.token, value: true }))
}
const isQuestion = ({ reason }) => reason === "approval"

const continuations = {
  "an all": (node) => Node.all({ node }),
  "an all in an all": (node) => Node.all({ free: step("free"), inner: Node.all({ node }) }),
  "an all in a join": (node) => Node.any({ one: Node.all({ node }) }),
  "a join in an all": (node) => Node.all({ join: Node.quorum(2, { node, timer: sleep(0) }) }),
  "an inline flow": (node) => Node.all({ flow: flowOf(Node.all({ node }), "inline").call({}) }),
  "a further bind": (node) => Node.bindPlanned(Node.all({ free: step("free") }), () => Node.all({ node })),
  "a bind on nothing": (node) => Node.bindPlanned(Node.all({}), () => Node.all({ node })),
  "a sequence": (node) => Node.andThen(Node.all({ free: step("free") }), node),
  "a catch": (node) => Node.catch(Node.all({ fails: step("fail") }), { onFailure: () => node }),
  "a branch": (node) =>
    Node.branch(Node.all({ free: step("free") }), { if: Boolean, then: () => node, else: () => node })
}

describe.each(Object.entries(continuations))("after bindPlanned, in %s", (_, around) => {
  it("a payment, a child and a question wait for the producer", async () => {
    const child = flowOf(step("in child"), "child").child({})
    const all = Node.all({ pay: around(pay("pay")), child: around(child), ask: around(confirm("second")) })
    const run = await launch(Node.bindPlanned(signalled("go"), () => all))
    await run.rests()
    expect(run.calls).not.toContain("pay")
    expect(await run.children()).toEqual([])
    expect((await run.world.waits(id)).filter(isQuestion)).toEqual([])
    await run.signal("go")
    await answerYes(run)
    expect(await run.result()).toHaveProperty("value")
    expect(run.calls).toEqual(expect.arrayContaining(["pay", "in child"]))
  })

  it("nothing begins before a question is answered", async () => {
    const run = await launch(Node.bindPlanned(confirm("ok"), () => around(step("mail"))))
    await run.rests()
    expect(run.calls).toEqual([])
    await answerYes(run)
    await run.result()
    expect(run.calls).toContain("mail")
  })
})

it.each([
  ["an inline flow", flowOf(confirm("ok"), "asks").call({})],
  ["a child", flowOf(confirm("ok"), "asks").child({})],
  ["an arm", Node.branch(Node.succeed(1), { if: Boolean, then: () => confirm("ok"), else: () => Node.succeed(0) })]
])("holds back sealed members for a question in %s", async (_, producer) => {
  const run = await launch(Node.bindPlanned(producer, () => Node.all({ mail: step("mail") })))
  await run.rests()
  expect(run.calls).toEqual([])
})

describe("a sealed step that starts early", () => {
  const Inner = Action.make("inner", { payload: {}, success: Schema.Any, error: Schema.Any })
  const Queue = DurableQueue.make({ name: "payments", payload: {}, idempotencyKey: () => "one" })

  it.each(["an inline action", "a child", "a queue item"])("waits for the producer before %s", async (kind) => {
    let payments = 0
    const count = Effect.asVoid(Effect.sync(() => payments++))
    const payment = Action.make({ name: "pay", tier: "irreversible", execute: count })
    const Paying = Action.make("paying", { payload: {} })
    const Child = flowOf(Paying.call({}), "child")
    const body = {
      "an inline action": payment,
      "a child": Child.execute({}, { executionId: "child" }),
      "a queue item": DurableQueue.process(Queue, {})
    }[kind]
    const code = Layer.mergeAll(
      Inner.toLayer(() => Effect.as(body, "paid")),
      Paying.toLayer(() => count),
      Interpreter.layer(Child),
      DurableQueue.worker(Queue, () => count)
    )
    const plan = Node.bindPlanned(Node.andThen(signalled("go"), step("slow")), () => Node.all({ a: Inner.call({}) }))
    const run = await launch(plan, {}, code)
    await run.rests()
    await run.restart()
    await run.signal("go")
    await run.began("slow")
    expect(payments).toBe(0)
    run.release("slow")
    expect(await run.result()).toEqual({ value: { a: "paid" } })
    expect(payments).toBe(1)
  })
})

it("finishes a run in which an earlier release began members ahead of the answer", async () => {
  const Child = flowOf(pay("in child"), "child")
  const members = Node.all({ pay: Node.andThen(pay("early"), signalled("go")), child: Child.child({}) })
  const flow = flowOf(Node.bindPlanned(confirm("ok"), () => Node.andThen(members, pay("late"))))
  let isOldRelease = true
  const handler = Effect.suspend(() => {
    const graph = Graph.build(flow)
    if (isOldRelease) for (const node of graph.nodes) Object.assign(node, { gates: [] })
    return Effect.map(driveGraph(graph, "flow", refusalsOf("flow")), ({ value }) => value)
  })
  const run = await launchHandler(handler, Interpreter.layer(Child))
  await run.began("in child")
  await run.waitsWhen((waits) => waits.length === 2 && waits.every(({ reason }) => reason !== "child"))
  await run.rests()
  isOldRelease = false
  await run.restart()
  await run.signal("go")
  expect(await run.rests()).toMatchObject({ status: "suspended" })
  expect(run.calls.toSorted()).toEqual(["early", "in child"])
  await answerYes(run)
  expect(await run.result()).toEqual({ value: "late" })
  expect(run.calls.toSorted()).toEqual(["early", "in child", "late"])
})
