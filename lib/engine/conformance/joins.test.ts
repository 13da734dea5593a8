import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { Action, HumanTask } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { operator } from "../test-support/world.ts"
import { confirm, flowOf, id, launch, resultOf, signalled, sleep, step } from "./test-support/stage.ts"

const hour = 3_600_000
const late = (millis) => Node.andThen(sleep(millis), Node.succeed("timer"))

describe("race", () => {
  it("gives the bare value of the first member to settle, and interrupts the rest", async () => {
    const run = await launch(Node.race({ a: step("slow"), b: step("quick") }))
    expect(await run.result()).toEqual({ value: "quick" })
    expect(run.interrupted).toEqual(["slow"])
    expect(await run.states()).toMatchObject({ "root.flow.race.a": "skipped", "root.flow.race.b": "built" })
  })

  it("fails if the first member to settle fails", async () => {
    expect(await resultOf(Node.race({ a: step("slow"), b: step("fail") }))).toEqual({ error: "fail" })
  })

  it("stays undecided while its members are parked, across a restart", async () => {
    const run = await launch(Node.race({ a: signalled("a"), b: signalled("b") }))
    expect(await run.rests()).toMatchObject({ status: "suspended" })
    await run.restart()
    await run.signal("b", "second")
    expect(await run.result()).toEqual({ value: "second" })
  })

  it("lets a timer win against a step that is still running", async () => {
    const run = await launch(Node.race({ work: step("slow"), timer: late(hour) }))
    await run.waitsWhen((waits) => waits.length === 1)
    await run.world.advance(hour)
    expect(await run.result()).toEqual({ value: "timer" })
    expect(run.interrupted).toEqual(["slow"])
  })

  it("closes the losers' waits and cancels their children, while the run goes on", async () => {
    const members = { ask: confirm("ok"), nap: sleep(hour), child: flowOf(signalled("never"), "child").child({}) }
    const run = await launch(Node.andThen(Node.race({ ...members, go: signalled("go") }), signalled("end")))
    await run.rests()
    const [child] = await run.children()
    await run.signal("go")
    await run.engine.reaches(child.id, "cancelled")
    await run.rests()
    expect((await run.world.waits(id)).map(({ name }) => name)).toEqual(["WaitFor/end"])
  })

  it("keeps a wait open for the rest of the plan when a loser shared it", async () => {
    const run = await launch(Node.all({ race: Node.race({ a: signalled("x"), b: step("b") }), also: signalled("x") }))
    await run.rests()
    expect(await run.world.waits(id)).toMatchObject([{ name: "WaitFor/x" }])
  })

  it("lets a later step wait for the signal that lost an earlier race", async () => {
    const run = await launch(Node.andThen(Node.race({ a: signalled("x"), b: late(hour) }), signalled("x")))
    await run.rests()
    await run.world.advance(hour)
    await run.waitsWhen((waits) => waits.length === 1 && waits[0].detail.node === "root.flow.then")
    await run.signal("x", "at last")
    expect(await run.result()).toEqual({ value: "at last" })
  })

  it("records its verdict before it touches a loser", async () => {
    const Loser = Action.make("loser", { payload: {} })
    const verdicts = []
    const count = () => run.world.client.wait.count({ where: { name: { startsWith: "Join/" }, state: "done" } })
    const loser = Loser.toLayer(() =>
      Effect.onInterrupt(Effect.never, () => Effect.promise(async () => verdicts.push(await count())))
    )
    const run = await launch(Node.race({ a: Loser.call({}), b: signalled("go") }), {}, loser)
    await run.waitsWhen((waits) => waits.length === 1)
    await run.signal("go")
    await run.result()
    expect(verdicts).toEqual([1])
  })

  it("never starts a loser at a replay", async () => {
    const race = Node.race({ a: step("slow"), b: step("quick") })
    const run = await launch(Node.bindPlanned(race, (won) => Node.andThen(signalled("go"), Node.succeed(won))))
    await run.rests()
    await run.restart()
    run.release("slow")
    await run.signal("go")
    expect(await run.result()).toEqual({ value: "quick" })
    expect(run.calls).toEqual(["slow", "quick"])
  })

  it("decides an inner race before the outer one that it wins", async () => {
    const run = await launch(
      Node.race({ timer: late(hour), inner: Node.race({ a: signalled("a"), b: signalled("b") }) })
    )
    await run.rests()
    await run.restart(0, async () => {
      await run.signal("b", "b")
      await run.world.advance(2 * hour)
    })
    expect(await run.result()).toEqual({ value: "b" })
  })
})

describe("waits that are all over by the time of a re-drive", () => {
  const orders = [
    ["timer", { timer: late(hour), signal: signalled("go") }],
    ["signal", { signal: signalled("go"), timer: late(hour) }]
  ]

  it.each(orders)("rank a timer by its due time after downtime, with the %s written first", async (_, members) => {
    const run = await launch(Node.race(members))
    await run.rests()
    await run.restart(2 * hour, () => run.signal("go", "signal"))
    expect(await run.result()).toEqual({ value: "timer" })
  })

  it.each(orders)("rank a signal by its commit after quarantine, with the %s written first", async (_, members) => {
    const run = await launch(Node.race(members))
    await run.rests()
    await run.engine.run(run.engine.control.quarantine(id, { ...operator, reason: "look" }))
    await run.signal("go", "signal")
    await run.world.advance(2 * hour)
    await run.engine.until(() => run.world.client.wait.count({ where: { reason: "timer", state: "done" } }))
    await run.engine.run(run.flow.resume(id))
    expect(await run.result()).toEqual({ value: "signal" })
  })

  it("rank two signals of one millisecond in the order they came", async () => {
    const run = await launch(Node.race({ a: signalled("a"), b: signalled("b") }))
    await run.rests()
    await run.restart(0, async () => {
      await run.signal("b", "b")
      await run.signal("a", "a")
    })
    expect(await run.result()).toEqual({ value: "b" })
  })

  it("start no step behind a signal that came after the race was lost", async () => {
    const run = await launch(Node.race({ approved: Node.andThen(signalled("go"), step("pay")), timer: late(hour) }))
    await run.rests()
    await run.restart(2 * hour, () => run.signal("go"))
    expect(await run.result()).toEqual({ value: "timer" })
    expect(run.calls).toEqual([])
  })

  it("rank a question's timeout by its due time", async () => {
    const question = HumanTask.action.call({ name: "ok", kind: "confirm", prompt: "?", timeoutMs: hour })
    const run = await launch(Node.race({ signal: signalled("go"), question }))
    await run.rests()
    await run.restart(2 * hour, () => run.signal("go").then(() => run.world.advance(1)))
    expect(await run.result()).toMatchObject({ error: { code: "timeout" } })
  })
})

describe("any", () => {
  it("passes over failures, and waits for a parked member", async () => {
    const run = await launch(Node.any({ a: step("fail"), b: signalled("go") }))
    expect(await run.rests()).toMatchObject({ status: "suspended" })
    await run.restart()
    await run.signal("go", "b")
    expect(await run.result()).toEqual({ value: "b" })
    expect(run.calls).toEqual(["fail"])
  })

  it("fails with the last failure when none succeeds", async () => {
    const run = await launch(Node.any({ a: Node.andThen(signalled("go"), step("fail last")), b: step("fail first") }))
    await run.rests()
    await run.signal("go")
    expect(await run.result()).toEqual({ error: "fail last" })
  })
})

describe("quorum", () => {
  it("gives the first successes by name, counting those from before a restart", async () => {
    const run = await launch(Node.quorum(2, { a: signalled("a"), b: signalled("b"), c: step("c"), d: step("fail") }))
    await run.rests()
    await run.restart(1, async () => {
      await run.signal("b", "b")
      await run.signal("a", "a")
    })
    expect(await run.result()).toEqual({ value: { b: "b", c: "c" } })
  })

  it("fails as soon as the count is out of reach", async () => {
    const run = await launch(Node.quorum(2, { a: signalled("a"), b: step("fail 1"), c: step("fail 2") }))
    expect(await run.result()).toEqual({ error: "fail 2" })
    expect(await run.world.waits(id)).toEqual([])
  })

  it("is not held up by a slow action that is named like a system one", async () => {
    const Own = Action.makeSystem("system/own", { payload: {} })
    const plan = Node.quorum(1, { a: Own.call({}), b: step("b") })
    expect(
      await resultOf(
        plan,
        {},
        Own.toLayer(() => Effect.never)
      )
    ).toEqual({ value: { b: "b" } })
  })
})

describe("a race whose members end the round", () => {
  it("hands off from the member that wins", async () => {
    const Next = flowOf(step("next"), "next")
    const run = await launch(Node.race({ again: Node.andThen(signalled("go"), Next.to({})), timer: late(hour) }))
    await run.rests()
    await run.signal("go")
    expect(await run.result()).toEqual({ value: "next" })
  })
})
