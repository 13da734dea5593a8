import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, Flow, HumanTask, Interpreter, Sleep, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { countsOf } from "../../../store/loops/model.ts"
import { Reader } from "../../../store/Reader.ts"
import { flowOf } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"
import { bootLoop, type Code, irreversible, upTo } from "./test-support/bootLoop.ts"

const failureOf = (exit: Exit.Exit<unknown, unknown>) => (Exit.isFailure(exit) ? Cause.squash(exit.cause) : undefined)
const signal = (name: unknown) => WaitFor.action.call({ name: name as string })

describe("a loop", () => {
  it("gives results in order for a planned list, and its items read earlier results and their index", async () => {
    const run = await bootLoop(await makeWorld(), (step) => {
      const [list, echo] = [step("list"), step("echo")]
      return () =>
        Node.steps()
          .step("rate", () => echo(3))
          .step("rows", () => list([{ id: "a" }, { id: "b" }]))
          .step("all", ({ rows, rate }) => Node.forEach(rows, (row, index) => echo({ row, index, rate })))
          .return(({ all }) => all)
    })
    expect(await run.result()).toEqual(
      Exit.succeed([
        { row: { id: "a" }, index: 0, rate: 3 },
        { row: { id: "b" }, index: 1, rate: 3 }
      ])
    )
  })

  it("takes an empty list, a list with planned parts, a node, and a loop inside a loop", async () => {
    const run = await bootLoop(await makeWorld(), (step) => {
      const echo = step("echo")
      return () =>
        Node.bindPlanned(echo("x"), (x) =>
          Node.all({
            empty: Node.forEach([], () => echo("never")),
            mixed: Node.forEach([x, "y"], (one) => echo(one)),
            nested: Node.forEach(echo([[1, 2], [], [3]]), (row, at) => Node.forEach(row, (n) => echo([x, at, n])))
          })
        )
    })
    const nested = [
      [
        ["x", 0, 1],
        ["x", 0, 2]
      ],
      [],
      [["x", 2, 3]]
    ]
    expect(await run.result()).toEqual(Exit.succeed({ empty: [], mixed: ["x", "y"], nested }))
  })

  it("dies clearly when a planned value is no list", async () => {
    const run = await bootLoop(await makeWorld(), (step) => {
      const echo = step("echo")
      return () => Node.bindPlanned(echo({}), (rows) => Node.forEach(rows, (row) => echo(row)))
    })
    expect(String(failureOf(await run.result()))).toContain("needs an array, but was given object")
  })

  it("slides a window, in which a parked item keeps its place", async () => {
    const run = await bootLoop(await makeWorld(), (step) => {
      const echo = step("echo")
      return () => Node.forEach(["a", "b", "c", "d"], (id) => Node.andThen(echo(id), signal(id)), { concurrency: 2 })
    })
    await run.begin()
    await run.rests("run")
    expect(run.calls).toEqual(["echo a", "echo b"])
    await run.signal("b", "B")
    await run.rests("run")
    expect(run.calls).toEqual(["echo a", "echo b", "echo c"])
    for (const id of ["d", "c", "a"]) await run.signal(id, id.toUpperCase())
    expect(await run.result()).toEqual(Exit.succeed(["A", "B", "C", "D"]))
    expect(run.calls).toHaveLength(4)
  })

  it("gives one signal to every item that waits for its name, and to a step after the loop", async () => {
    const run = await bootLoop(
      await makeWorld(),
      () => () =>
        Node.bindPlanned(
          Node.forEach(upTo(3), (n) => Node.andThen(signal(Node.text`own ${n}`), signal("go")), { concurrency: 1 }),
          (all) => Node.all({ all: Node.succeed(all), after: signal("go") })
        )
    )
    await run.begin()
    for (const name of ["go", "own 0", "own 1", "own 2"]) {
      await run.rests("run")
      await run.signal(name, 7)
    }
    expect(await run.result()).toEqual(Exit.succeed({ all: [7, 7, 7], after: 7 }))
  })

  it("asks each item's question for itself, and pays equal items apart, across a restart", async () => {
    const world = await makeWorld()
    const code: Code = (step) => {
      const pay = step("pay", irreversible)
      const ask = HumanTask.action.call({ name: "ok", kind: "confirm", prompt: "Pay?" })
      return () =>
        Node.forEach([5, 5, 5], (cents) => Node.bindPlanned(ask, (yes) => Node.when(yes as never, () => pay(cents))))
    }
    const calls: Array<string> = []
    for (const [left, value] of [
      [3, true],
      [2, false],
      [1, true]
    ] as const) {
      const run = await bootLoop(world, code)
      await run.begin()
      await run.rests("run")
      const waits = await world.waits("run")
      expect(waits).toHaveLength(left)
      await run.run(run.control.answer(waits[0]!.id, value, operator))
      expect((await run.rests("run")).status).toBe(left === 1 ? "completed" : "suspended")
      calls.push(...run.calls)
      await run.stop()
    }
    expect(calls).toEqual(["pay 5", "pay 5"])
  })

  it("keeps real types through a park, and reads only the open items when it wakes", async () => {
    const world = await makeWorld()
    const Stamp = Action.make("stamp", { payload: { day: Schema.Date }, success: Schema.Date })
    const Kid = Flow.make("kid", { payload: { n: Schema.Int }, success: Schema.Int, body: ({ n }) => Node.succeed(n) })
    const days = upTo(60).map((n) => new Date(n))
    const flow = flowOf(() =>
      Node.map(
        Node.forEach(days, (day, n) =>
          Node.steps()
            .step("kid", () => Kid.child({ n }))
            .step("nap", () => Sleep.action.call({ millis: 1_000 }))
            .step("day", () => Stamp.call({ day }))
            .return(({ day: stamped }) => stamped)
        ),
        (all) => all.map((day) => day.getTime())
      )
    )
    const engine = await world.start(
      Layer.merge(
        Stamp.implement(async ({ day }) => day),
        Interpreter.layer(flow)
      )
    )
    await engine.run(flow.execute({}, { executionId: "run", discard: true }))
    for (let done = 0; done < 60; done += 10) {
      await engine.until(async () => {
        const [loop] = (await world.history("run")).loops.values()
        const naps = (await world.waits("run")).filter(({ reason }) => reason === "timer")
        return loop && countsOf(loop).done === done && naps.length === 10
      })
      const { rows, waits } = await new Reader(world.client).round((await engine.rests("run")).no, 0)
      expect(new Set(rows.flatMap(({ loopNo, itemNo }) => (loopNo && itemNo! >= 0 ? [itemNo] : []))).size).toBe(10)
      expect(waits).toHaveLength(20)
      await world.advance(1_000)
    }
    expect(await engine.run(flow.execute({}, { executionId: "run" }))).toEqual(upTo(60))
  })

  it("repeats no finished item after a crash", async () => {
    const world = await makeWorld()
    const code: Code = (step) => {
      const [look, pay] = [step("look"), step("pay", irreversible)]
      return () => Node.forEach(upTo(30), (n) => Node.andThen(look(n), pay(n)), { concurrency: 1 })
    }
    const first = await bootLoop(world, code)
    const held = first.hold("look 17")
    await first.begin()
    await held.entered
    await first.crash()
    const second = await bootLoop(world, code)
    expect(await second.result()).toEqual(Exit.succeed(upTo(30)))
    expect(second.calls).toEqual(
      upTo(30)
        .slice(17)
        .flatMap((n) => [`look ${n}`, `pay ${n}`])
    )
  })

  it("holds the run for a payment that a crash cut off, and goes on from the decision", async () => {
    const world = await makeWorld()
    const code: Code = (step) => {
      const pay = step("pay", irreversible)
      return () => Node.forEach(upTo(4), (n) => pay(n), { concurrency: 1 })
    }
    const first = await bootLoop(world, code)
    const held = first.hold("pay 2")
    await first.begin()
    await held.entered
    await first.crash()
    const second = await bootLoop(world, code)
    await second.reaches("run", "quarantined")
    const [{ cause, steps }] = await world.quarantines("run")
    expect([cause, steps[0].node]).toEqual(["outcome_unknown", "root.flow.each.2"])
    await second.run(second.control.decide("run", steps[0].key, { _tag: "happened", result: "by hand" }, operator))
    expect(await second.result()).toEqual(Exit.succeed([0, 1, "by hand", 3]))
    expect(second.calls).toEqual(["pay 3"])
  })
})

describe("a failure", () => {
  const failsOn = (...bad: Array<unknown>) => ({
    does: (n: unknown) => (bad.includes(n) ? Effect.fail(`no ${String(n)}`) : Effect.succeed(n))
  })

  it("starts no more items, and interrupts the steps that can be", async () => {
    const world = await makeWorld()
    const run = await bootLoop(world, (step) => {
      const work = step("work", failsOn(1))
      return () => Node.forEach(upTo(9), (n) => work(n), { concurrency: 2 })
    })
    run.hold("work 0")
    expect(await run.result()).toEqual(Exit.fail("no 1"))
    expect(run.calls).toEqual(["work 0", "work 1"])
    expect([...(await world.history("run")).loops.values()].map(countsOf)).toEqual([{ total: 9, done: 0, failed: 1 }])
  })

  it("waits for a payment in flight and its receipt, and lets no further payment begin", async () => {
    const world = await makeWorld()
    const run = await bootLoop(world, (step) => {
      const [check, pay, receipt, tip] = [
        step("check", failsOn(1)),
        step("pay", irreversible),
        step("receipt"),
        step("tip", irreversible)
      ]
      return () =>
        Node.forEach(upTo(5), (n) => [check(n), pay(n), receipt(n), tip(n)].reduce((a, b) => Node.andThen(a, b)), {
          concurrency: 2
        })
    })
    const [payment, check] = [run.hold("pay 0"), run.hold("check 1")]
    await run.begin()
    await payment.entered
    check.release()
    await run.until(async () => [...(await world.history("run")).nodes].some(([, state]) => state === "failed"))
    await world.advance(10_000)
    payment.release()
    expect(await run.result()).toEqual(Exit.fail("no 1"))
    expect(run.calls).toEqual(["check 0", "check 1", "pay 0", "receipt 0"])
    expect((await world.runRow("run")).unknownOutcomes).toBe(0)
  })

  it("is the same one for a catch at every replay, and closes the other items' waits", async () => {
    const world = await makeWorld()
    const run = await bootLoop(
      world,
      () => () =>
        Node.catch(
          Node.forEach(["a", "b", "c"], (id) => Node.andThen(signal(id), Node.fail(id))),
          { onFailure: (error) => Node.andThen(signal("go"), Node.succeed(error)) }
        )
    )
    await run.begin()
    await run.rests("run")
    await run.signal("b")
    await run.rests("run")
    expect((await world.waits("run")).map(({ name }) => name)).toEqual(["WaitFor/go"])
    await run.signal("a")
    await run.rests("run")
    await run.signal("go")
    expect(await run.result()).toEqual(Exit.succeed("b"))
  })

  it("is collected, and so is a defect, also when the results are rebuilt", async () => {
    const world = await makeWorld()
    const run = await bootLoop(world, (step) => {
      const work = step("work", failsOn("b"))
      const check = (id: unknown) => (id === "c" ? JSON.parse("{") : id)
      const loop = () => Node.forEach(["a", "b", "c"], (id) => Node.map(work(id), check), { onError: "collect" })
      return () => Node.bindPlanned(loop(), (all) => Node.andThen(signal("go"), work(all)))
    })
    await run.begin()
    await run.rests("run")
    await run.signal("go")
    const message = expect.stringContaining("JSON")
    expect(await run.result()).toEqual(
      Exit.succeed([
        { ok: true, value: "a" },
        { ok: false, index: 1, item: "b", error: "no b", message: "no b" },
        { ok: false, index: 2, item: "c", error: { _tag: "signalbox/ItemCrashed", message }, message }
      ])
    )
    expect([...(await world.history("run")).loops.values()].map(countsOf)).toEqual([{ total: 3, done: 1, failed: 2 }])
  })

  it("parks a flow that suspends on failure, and a resume tries that item again", async () => {
    const world = await makeWorld()
    const bad = [1]
    const run = await bootLoop(world, (step) => {
      const work = step("work", { does: (n) => (n === bad[0] ? Effect.fail(bad.pop()) : Effect.succeed(n)) })
      const item = (n: unknown) => Node.andThen(work(n), signal("go"))
      return flowOf(() => Node.forEach(upTo(3), item, { concurrency: 2 })).annotate(Flow.SuspendOnFailure, true)
    })
    await run.begin()
    expect((await run.rests("run")).waitReason).toBe("failure")
    await run.resume()
    await run.signal("go", 1)
    expect(await run.result()).toEqual(Exit.succeed([1, 1, 1]))
    expect(run.calls).toEqual(["work 0", "work 1", "work 1", "work 2"])
  })
})
