import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, Flow, Interpreter } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { onPostgres } from "../../store/database/test-support/postgres.ts"
import { flowOf, id, launch, launchHandler, resultOf, signalled, step } from "./test-support/stage.ts"

class Declined extends Schema.TaggedError<Declined>()("Declined", { why: Schema.String }) {}

describe("constants and maps", () => {
  it("gives the JSON projection of a constant, with planned values filled in", async () => {
    const plan = Node.bindPlanned(step("a", { list: [1, 2] }), (a) =>
      Node.succeed({ second: a.list[1], when: new Date(0), gone: undefined })
    )
    expect(await resultOf(plan)).toStrictEqual({ value: { second: 2, when: "1970-01-01T00:00:00.000Z" } })
  })

  it("fails with the flow's own error class, though the plan holds only its JSON", async () => {
    const body = Node.bindPlanned(step("no funds"), (why) => Node.fail({ _tag: "Declined", why }))
    expect(await resultOf(flowOf(body, "flow", { error: Declined }))).toStrictEqual({
      error: new Declined({ why: "no funds" })
    })
  })

  it("runs a map again at each drive, and its step only once", async () => {
    const seen = []
    const run = await launch(
      Node.andThen(
        Node.map(step("a"), (value) => seen.push(value)),
        signalled("go")
      )
    )
    await run.rests()
    await run.signal("go")
    await run.result()
    expect({ seen, calls: run.calls }).toEqual({ seen: ["a", "a"], calls: ["a"] })
  })

  it("makes a throw in a map a defect, which no catch recovers", async () => {
    const throwing = Node.map(step("a"), () => JSON.parse("{"))
    expect(await resultOf(Node.catch(throwing, { onFailure: () => step("recover") }))).toMatchObject({
      defect: { name: "SyntaxError" }
    })
  })
})

describe("all", () => {
  it("runs its members at once, and gives their values by name", async () => {
    const run = await launch(Node.all({ a: step("slow a"), b: step("slow b"), none: Node.all({}) }))
    await Promise.all([run.began("slow a"), run.began("slow b")])
    run.release("slow b")
    run.release("slow a")
    expect(await run.result()).toEqual({ value: { a: "slow a", b: "slow b", none: {} } })
  })

  it("fails with its first failure, without waiting for the others", async () => {
    const run = await launch(Node.all({ a: step("slow"), b: step("fail"), c: signalled("never") }))
    expect(await run.result()).toEqual({ error: "fail" })
    expect(run.interrupted).toEqual(["slow"])
    expect(await run.world.waits(id)).toEqual([])
  })

  it("lets siblings run on after a caught failure, until the walk ends", async () => {
    const both = Node.all({ a: Node.andThen(step("slow"), step("after")), b: step("fail") })
    const run = await launch(Node.catch(both, { onFailure: () => step("slow recovery") }))
    await run.began("slow recovery")
    run.release("slow")
    await run.began("after")
    run.release("slow recovery")
    expect(await run.result()).toEqual({ value: "slow recovery" })
  })

  it("recovers from the same failure at a replay, when by then another member has failed too", async () => {
    const both = Node.all({ a: Node.andThen(signalled("late"), step("fail late")), b: step("fail early") })
    const run = await launch(
      Node.catch(both, { onFailure: (error) => Node.andThen(signalled("go"), step("report", error)) })
    )
    await run.rests()
    await run.signal("late")
    await run.began("fail late")
    await run.rests()
    await run.restart()
    await run.signal("go")
    expect(await run.result()).toEqual({ value: "fail early" })
  })
})

describe("sequences", () => {
  const stalled = async (plan) => {
    const run = await launch(plan)
    await run.rests()
    return run
  }

  it("starts no part of what follows andThen until the first node has succeeded", async () => {
    const run = await stalled(Node.andThen(signalled("go"), Node.all({ a: step("a"), b: step("b") })))
    expect(run.calls).toEqual([])
    await run.signal("go")
    expect(await run.result()).toEqual({ value: { a: "a", b: "b" } })
  })

  it("skips what follows a failure", async () => {
    const run = await launch(Node.andThen(step("fail"), step("never")))
    expect(await run.result()).toEqual({ error: "fail" })
    expect(await run.states()).toMatchObject({ "root.flow.andThen": "failed", "root.flow.then": "skipped" })
  })

  it("holds back a single call after bindPlanned, even one that ignores the result", async () => {
    const run = await stalled(Node.bindPlanned(signalled("go"), () => step("next")))
    expect(run.calls).toEqual([])
  })

  it("starts at once the members after bindPlanned that do not read the result", async () => {
    const run = await stalled(
      Node.bindPlanned(signalled("go"), (go) => Node.all({ reads: step("reads", go), free: step("free") }))
    )
    expect(run.calls).toEqual(["free"])
    await run.signal("go", 7)
    expect(await run.result()).toEqual({ value: { reads: 7, free: "free" } })
  })

  it("fails a bindPlanned whose producer fails, though its continuation succeeded", async () => {
    const run = await launch(Node.bindPlanned(step("slow fail"), () => Node.all({ free: step("free") })))
    await run.began("free")
    run.release("slow fail")
    expect(await run.result()).toEqual({ error: "slow fail" })
  })

  it("starts ready work by priority, which is inherited and where the innermost wins", async () => {
    const group = Node.all({ inherits: step("5"), own: Node.priority(step("-1"), -1) })
    const run = await launch(
      Node.all({ plain: step("0"), group: Node.priority(group, 5), top: Node.priority(step("9"), 9) })
    )
    await run.result()
    expect(run.calls).toEqual(["9", "5", "0", "-1"])
  })
})

describe("branch and catch", () => {
  it.each([
    [3, "big", "then", "else"],
    [1, "small", "else", "then"]
  ])("decides on the real value %i, and skips the other arm", async (size, name, taken, other) => {
    const arms = { if: (n) => n > 2, then: (n) => step("big", n), else: (n) => step("small", n) }
    const run = await launch(Node.branch(step("size", size), arms))
    expect(await run.result()).toEqual({ value: size })
    expect(run.calls).toEqual(["size", name])
    expect(await run.states()).toMatchObject({ [`root.flow.${taken}`]: "built", [`root.flow.${other}`]: "skipped" })
  })

  it("gives the failure arm the error, and skips it after a success", async () => {
    const guarded = (name) => Node.catch(step(name), { onFailure: (error) => step("recover", { error }) })
    const run = await launch(Node.all({ bad: guarded("fail"), good: guarded("fine") }))
    expect(await run.result()).toEqual({ value: { bad: { error: "fail" }, good: "fine" } })
    expect(await run.states()).toMatchObject({ "root.flow.all.good.failure": "skipped" })
  })

  it("recovers only the failures that match its schema", async () => {
    const narrow = (node) => Node.catch(node, { error: Declined, onFailure: ({ why }) => Node.succeed(why) })
    expect(await resultOf(narrow(Node.fail(new Declined({ why: "limit" }))))).toEqual({ value: "limit" })
    expect(await resultOf(narrow(step("fail")))).toEqual({ error: "fail" })
  })

  it("recovers neither a defect nor an InterpreterError", async () => {
    const guarded = (node) => Node.catch(node, { onFailure: () => Node.succeed("recovered") })
    expect(await resultOf(guarded(step("die")))).toMatchObject({ defect: { message: "die" } })
    // In a fleet such a child waits for a worker that has its action.
    if (onPostgres) return

    const Broken = flowOf(Action.make("absent", { payload: {} }).call({}), "broken", {
      error: Interpreter.InterpreterError
    })
    expect(await resultOf(guarded(Broken.child({})))).toMatchObject({ defect: { code: "unresolved_action" } })

    const redriven = await launch(Node.andThen(signalled("go"), guarded(Broken.child({}))))
    await redriven.rests()
    await redriven.signal("go")
    expect(await redriven.result()).toMatchObject({ defect: { code: "unresolved_action" } })
  })
})

describe("size", () => {
  it("runs a chain of 900 steps in order, and replays it after a restart", async () => {
    const names = Array.from({ length: 900 }, (_, n) => `s${n}`)
    const chain = names.reduce((plan, name) => Node.andThen(plan, step(name)), Node.succeed(0))
    const run = await launch(Node.andThen(chain, signalled("go")))
    await run.rests()
    await run.restart()
    await run.signal("go", "done")
    expect(await run.result()).toEqual({ value: "done" })
    expect(run.calls).toEqual(names)
  })

  it("joins 10,000 members", async () => {
    const members = Object.fromEntries(Array.from({ length: 10_000 }, (_, n) => [`m${n}`, step("one", n)]))
    const run = await launch(Node.map(Node.all(members), (all) => Object.values(all).reduce((a, b) => a + b)))
    expect(await run.result()).toEqual({ value: 49_995_000 })
    expect(run.calls).toHaveLength(10_000)
  })
})

describe("interpret", () => {
  it("tells what settled, what failed before a catch, and what was never reached", async () => {
    const plan = Node.branch(Node.catch(step("fail"), { onFailure: () => step("recover") }), {
      if: () => true,
      then: () => Node.succeed("yes"),
      else: () => step("no")
    })
    const run = await launchHandler(
      Effect.map(Interpreter.interpret(plan), ({ value, settled, failed, skipped }) => ({
        value,
        skipped,
        settled: Object.fromEntries(settled),
        failed: Object.fromEntries(failed)
      }))
    )
    expect((await run.result()).value).toEqual({
      value: "yes",
      settled: { root: "yes", "root.then": "yes", "root.branch": "recover", "root.branch.failure": "recover" },
      failed: { "root.branch.protected": "fail" },
      skipped: ["root.else"]
    })
  })

  it("walks a flow with a payload, under the root that it is given", async () => {
    const Echo = Flow.make("echo", { payload: { text: Schema.String }, body: ({ text }) => step(text) })
    const walked = Interpreter.interpret(Echo, { text: "hi" }, { root: "top" })
    const run = await launchHandler(Effect.map(walked, ({ settled }) => Object.fromEntries(settled)))
    expect(await run.result()).toEqual({ value: { top: "hi", "top.flow": "hi" } })
  })
})
