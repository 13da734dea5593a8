import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, Flow, HumanTask, Interpreter, Sleep, WaitFor } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { Engine } from "./index.ts"
import { epoch, makeWorld, operator } from "./test-support/world.ts"

const Add = Action.make("add", { payload: { to: Schema.Number }, success: Schema.Number })
const Pay = Action.make("pay", { payload: { cents: Schema.Number }, success: Schema.String, tier: "irreversible" })

const Refund = Flow.make("refund", {
  payload: { cents: Schema.Number },
  success: Schema.String,
  error: HumanTask.HumanTaskFailed,
  body: ({ cents }) =>
    Add.call({ to: cents }).pipe(
      Node.bindPlanned((total) =>
        HumanTask.action.call({ name: "approve", kind: "confirm", prompt: "Pay?" }).pipe(
          Node.branch({
            if: (yes) => yes === true,
            then: () => Pay.call({ cents: total }),
            else: () => Node.succeed("declined")
          })
        )
      )
    )
})

const counted = () => {
  const calls: Array<string> = []
  const layer = Layer.mergeAll(
    Add.toLayer(({ to }) => Effect.sync(() => (calls.push(`add ${to}`), to + 1))),
    Pay.toLayer(({ cents }) => Effect.sync(() => (calls.push(`pay ${cents}`), `paid ${cents}`)))
  )
  return { calls, layer }
}

const flowOf = <A, E, R>(body: Node.Node<A, E, R>) =>
  Flow.make("flow", { payload: {}, success: Schema.Any, error: Schema.Any, body: () => body })

describe("the engine", () => {
  it("runs a flow on the memory engine, with the table and system layers provided again", async () => {
    const Twice = flowOf(
      Node.andThen(
        Sleep.action.call({ millis: 0 }),
        Node.bindPlanned(Add.call({ to: 1 }), (to) => Add.call({ to }))
      )
    )
    const layer = Layer.mergeAll(counted().layer, Sleep.layer, Interpreter.layer(Twice)).pipe(
      Layer.provideMerge(Action.layerImplementations),
      Layer.provideMerge(Engine.layerMemory)
    )
    expect(await Effect.runPromise(Effect.provide(Twice.execute({}), layer))).toBe(3)
  })

  it("keeps a question open across a crash, and does each step once", async () => {
    const world = await makeWorld()
    const { calls, layer } = counted()
    const flows = Layer.merge(layer, Interpreter.layer(Refund))
    const first = await world.start(flows)
    const id = await first.run(Refund.start({ cents: 41 }))
    expect(await first.rests(id)).toMatchObject({ status: "suspended", waitReason: "approval" })
    await first.crash()

    const second = await world.start(flows)
    const [question] = await world.waits(id)
    expect(question!.detail.question).toMatchObject({ name: "approve", prompt: "Pay?", attempt: 1 })
    await second.run(second.control.answer(question!.id, true, operator))
    expect(await second.run(Refund.execute({ cents: 41 }, { executionId: id }))).toBe("paid 42")
    expect(calls).toEqual(["add 41", "pay 42"])
    expect(Object.fromEntries((await world.history(id)).nodes)).toMatchObject({
      root: "built",
      "root.flow.andThen": "built",
      "root.flow.then.then": "built",
      "root.flow.then.else": "skipped"
    })
  })

  it("wakes a timer that fell due while no engine ran", async () => {
    const world = await makeWorld()
    const Nap = flowOf(Node.andThen(Sleep.action.call({ millis: 3_600_000 }), Add.call({ to: 1 })))
    const flows = Layer.merge(counted().layer, Interpreter.layer(Nap))
    const first = await world.start(flows)
    const id = await first.run(Nap.start({}))
    expect(await first.rests(id)).toMatchObject({ waitReason: "timer", wakeAt: epoch + 3_600_000 })
    await first.crash()
    await world.advance("2 hours")
    const second = await world.start(flows)
    await second.reaches(id, "completed")
    expect(Option.getOrThrow(await second.run(Nap.poll(id)))).toMatchObject({ exit: { value: 2 } })
  })

  it("takes up a run that was cut off between two steps", async () => {
    const world = await makeWorld()
    const Chain = flowOf(Node.bindPlanned(Add.call({ to: 1 }), (to) => Add.call({ to })))
    const reached = Latch.makeUnsafe()
    const stuck = Add.toLayer(({ to }) => (to === 1 ? Effect.succeed(2) : Effect.andThen(reached.open, Effect.never)))
    const first = await world.start(Layer.merge(stuck, Interpreter.layer(Chain)))
    const id = await first.run(Chain.start({}))
    await first.run(reached.await)
    await first.crash()

    const { calls, layer } = counted()
    const second = await world.start(Layer.merge(layer, Interpreter.layer(Chain)))
    await second.reaches(id, "completed")
    expect(calls).toEqual(["add 2"])
  })

  it("goes on from an answered question while a sibling step still runs", async () => {
    const world = await makeWorld()
    const paid = Latch.makeUnsafe()
    const Both = flowOf(
      Node.all({
        slow: Add.call({ to: 1 }),
        asked: Node.andThen(WaitFor.action.call({ name: "go" }), Pay.call({ cents: 5 }))
      })
    )
    const engine = await world.start(
      Layer.mergeAll(
        Add.toLayer(() => Effect.as(paid.await, 0)),
        Pay.toLayer(() => Effect.as(paid.open, "paid")),
        Interpreter.layer(Both)
      )
    )
    const id = await engine.run(Both.start({}))
    await engine.until(async () => (await world.waits(id)).length)
    await engine.run(engine.control.signal(id, "go", null, operator))
    expect(await engine.run(Both.execute({}, { executionId: id }))).toEqual({ slow: 0, asked: "paid" })
  })

  it("runs children and rounds", async () => {
    const world = await makeWorld()
    const payload = Schema.Struct({ n: Schema.Number })
    const Count: Flow.Flow<
      "count",
      typeof payload,
      typeof Schema.Number,
      typeof Schema.Never,
      Action.Requirement<"add">
    > = Flow.make("count", {
      payload,
      success: Schema.Number,
      body: ({ n }) =>
        Node.branch(Add.call({ to: n }), {
          if: (sum) => sum >= 5,
          then: (sum) => Flow.done(sum),
          else: (sum) => Count.to({ n: sum })
        })
    })
    const Parent = flowOf(Node.all({ a: Count.child({ n: 0 }), b: Count.child({ n: 9 }) }))
    const engine = await world.start(Layer.merge(counted().layer, Interpreter.layer(Parent)))
    expect(await engine.run(Parent.execute({}))).toEqual({ a: 5, b: 10 })
    expect(await world.client.run.findMany({ select: { round: true }, orderBy: { no: "asc" } })).toEqual([
      { round: 0 },
      { round: 4 },
      { round: 0 }
    ])
  })

  it("cancels a parked run and closes its question", async () => {
    const world = await makeWorld()
    const engine = await world.start(Layer.merge(counted().layer, Interpreter.layer(Refund)))
    const id = await engine.run(Refund.start({ cents: 1 }))
    await engine.rests(id)
    const [question] = await world.waits(id)
    await engine.run(Refund.interrupt(id))
    expect((await world.runRow(id)).status).toBe("cancelled")
    expect(await engine.run(Effect.flip(engine.control.answer(question!.id, true, operator)))).toMatchObject({
      kind: "conflict"
    })
  })
})
