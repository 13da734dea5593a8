import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { Action, DurableClock, DurableDeferred, Flow, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { flowOf, id, launch, pay, signalled, sleep, step } from "../../conformance/test-support/stage.ts"
import { operator } from "../../test-support/world.ts"

const timer = sleep(120_000)
const Refund = Action.make("refund", { payload: {}, success: Schema.String, tier: "irreversible" })
const refunding = Refund.toLayer(() => Effect.succeed("refunded"))
const inChild = (node, tag) => flowOf(node, tag).child({})
const shipped = Node.andThen(pay("card"), signalled("shipped"))

const fire = async (run) => {
  await run.waitsWhen((waits) => waits.some(({ reason }) => reason === "timer"))
  await run.world.advance(120_000)
}

/** Waits for a run of the family to be held, and decides. */
const decide = async (run, decision) => {
  const held = await run.engine.until(() => run.world.client.run.findFirst({ where: { status: "quarantined" } }))
  const [{ cause, steps }] = await run.world.quarantines(held.id)
  expect(cause).toBe("may_repeat")
  await run.engine.run(run.engine.control.decideRepeat(held.id, [steps[0].key], decision, operator))
}

const untilParked = (run) =>
  run.engine.until(async () => (await run.world.client.run.count({ where: { status: { not: "suspended" } } })) === 0)

const untilAtRest = (run) =>
  run.engine.until(
    async () => !(await run.world.client.run.count({ where: { status: { in: ["pending", "running"] } } }))
  )

const untilTimerHasEnded = (run) =>
  run.engine.until(async () =>
    [...(await run.world.history(id)).steps.values()].some(({ attempts }) => attempts[0].data.happened)
  )

describe("a call that a losing member has made is held", () => {
  it.each([
    ["in the timer's arm", Node.race({ shipped, timer: Node.andThen(timer, pay("card")) })],
    ["after the race", Node.andThen(Node.any({ shipped, timer }), pay("card"))],
    ["if a child made it", Node.andThen(Node.race({ shipped: inChild(shipped, "a"), timer }), pay("card"))],
    ["in a child", Node.race({ shipped, timer: Node.andThen(timer, inChild(pay("card"), "b")) })],
    [
      "in a child, if another child made it",
      Node.race({ shipped: inChild(shipped, "a"), timer: Node.andThen(timer, inChild(pay("card"), "b")) })
    ]
  ])("%s", async (_, plan) => {
    const run = await launch(plan)
    await untilParked(run)
    await run.restart()
    await fire(run)
    await decide(run, "reuse")
    expect([await run.result(), run.calls]).toEqual([{ value: "card" }, ["card"]])
  })

  it("while that member is busy with a further step, and runs once a person allows it", async () => {
    const payer = Node.andThen(pay("card"), step("slow receipt"))
    const run = await launch(Node.andThen(Node.race({ payer, timer }), pay("card")))
    await run.began("slow receipt")
    await fire(run)
    await decide(run, "run")
    expect([await run.result(), run.calls]).toEqual([{ value: "card" }, ["card", "slow receipt", "card"]])
  })

  it.each(["after", "inside"])("%s a raceAll", async (where) => {
    const payments = []
    const card = Action.make({
      name: "card",
      tier: "irreversible",
      execute: Effect.sync(() => void payments.push("card"))
    })
    const nap = DurableClock.sleep({ name: "nap", duration: 120_000 })
    const payer = Effect.andThen(card, DurableDeferred.await(WaitFor.deferred("shipped")))
    const race = (other) =>
      Effect.asVoid(
        DurableDeferred.raceAll({ name: "r", success: Schema.Any, error: Schema.Never, effects: [payer, other] })
      )
    const Outer = Action.make("outer", { payload: {} })
    const body =
      where === "after" ? Effect.andThen(race(Effect.as(nap, 1)), card) : race(Effect.as(Effect.andThen(nap, card), 1))
    const run = await launch(
      Node.andThen(Outer.call({}), step("end")),
      {},
      Outer.toLayer(() => body)
    )
    await run.rests()
    await fire(run)
    await decide(run, "reuse")
    expect([await run.result(), payments]).toEqual([{ value: "end" }, ["card"]])
  })
})

it.each([
  ["a charge that waits for shipping is refunded", Node.race({ shipped, timer: Node.andThen(timer, Refund.call({})) })],
  ["the same action has another input", Node.race({ shipped, timer: Node.andThen(timer, pay("credit note")) })],
  [
    "the winner's call is made again",
    Node.andThen(Node.race({ won: Node.andThen(pay("card"), timer), never: signalled("never") }), pay("card"))
  ],
  [
    "each member of a quorum makes the call",
    Node.quorum(2, {
      shipped,
      vote: step("vote"),
      timer: Node.andThen(timer, Node.succeed(1)),
      late: Node.andThen(sleep(60_000), Node.andThen(pay("card"), signalled("never")))
    })
  ]
])("nothing is held when %s", async (_, plan) => {
  const run = await launch(plan, {}, refunding)
  await run.rests()
  await fire(run)
  expect(await run.result()).toHaveProperty("value")
})

describe("a timer that fires during a payment, whose member goes on to an irreversible receipt", () => {
  const payer = Node.andThen(pay("slow card"), pay("receipt"))
  const overtaken = async (plan) => {
    const run = await launch(plan, {}, refunding)
    await run.began("slow card")
    await fire(run)
    await untilTimerHasEnded(run)
    run.release("slow card")
    return run
  }

  it("wins, and the same action is then held whatever its input", async () => {
    const run = await overtaken(Node.andThen(Node.race({ payer, timer }), pay("invoice")))
    await decide(run, "reuse")
    expect([await run.result(), run.calls]).toEqual([{ value: "slow card" }, ["slow card"]])
  })

  it("wins, and a refund is not held", async () => {
    const run = await overtaken(Node.andThen(Node.race({ payer, timer }), Refund.call({})))
    expect(await run.result()).toEqual({ value: "refunded" })
  })

  it("loses if its own arm has an irreversible step still to take", async () => {
    const run = await overtaken(Node.race({ payer, timer: Node.andThen(timer, Refund.call({})) }))
    expect([await run.result(), run.calls]).toEqual([{ value: "receipt" }, ["slow card", "receipt"]])
  })
})

describe("a race whose loser has paid, and the rounds after it", () => {
  const lost = Node.race({ shipped, timer })
  const Monthly = Flow.make("monthly", {
    payload: { left: Schema.Number },
    success: Schema.Any,
    error: Schema.Any,
    body: ({ left }) => Node.andThen(pay("card"), left > 0 ? Monthly.to({ left: left - 1 }) : Node.succeed("paid up"))
  })

  it.each([
    ["the next round", Monthly.to({ left: 2 })],
    ["a child", Monthly.child({ left: 2 })]
  ])("holds the first call of a loop in %s, and no later one", async (_, loop) => {
    const run = await launch(Node.andThen(lost, loop))
    await untilAtRest(run)
    await fire(run)
    await run.engine.until(() =>
      run.world.client.run.count({ where: { status: { in: ["quarantined", "completed"] } } })
    )
    expect(run.calls).toEqual(["card"])
    await decide(run, "run")
    await untilAtRest(run)
    expect(run.calls).toHaveLength(4)
  })
})

it("a payment that a timer has overtaken does not hold that of another item in a fan-out", async () => {
  const overtaken = Node.race({ payer: Node.andThen(pay("slow card"), signalled("shipped")), timer })
  const run = await launch(Node.all({ overtaken, other: Node.andThen(signalled("go"), pay("other card")) }))
  await run.began("slow card")
  await fire(run)
  await untilTimerHasEnded(run)
  run.release("slow card")
  await run.rests()
  await run.signal("go")
  expect(await run.rests()).toMatchObject({ status: "completed" })
})

it("a fan-out of lost races does not read the whole round for each pair of payments", async () => {
  const item = (at) =>
    Node.race({ payer: Node.andThen(pay(`card ${at}`), signalled("never")), timer: signalled("late") })
  const each = (make) => Node.all(Object.fromEntries(Array.from({ length: 100 }, (_, at) => [at, make(at)])))
  const fees = each((at) => pay(`fee ${at}`))
  const run = await launch(Node.andThen(each(item), fees))
  await run.rests()
  const parse = vi.spyOn(JSON, "parse")
  onTestFinished(() => parse.mockRestore())
  await run.signal("late")
  expect(await run.result()).toHaveProperty("value")
  expect(parse.mock.calls.length).toBeLessThan(100 * 100)
})
