import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, DurableClock, DurableDeferred, Interpreter, RetryPolicy, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { operator } from "../test-support/world.ts"
import { flowOf, id, launch, pay, signalled, sleep, step } from "./test-support/stage.ts"

const minute = 60_000
const timer = Node.andThen(sleep(2 * minute), Node.succeed("timer"))
const orElse = (join) =>
  Node.branch(join, {
    if: (won) => JSON.stringify(won).includes("timer"),
    then: () => pay("other way"),
    else: () => Node.succeed("paid")
  })

/** Lets the timer fire, and returns once the run's driver has seen that. */
const fire = async (run) => {
  await run.waitsWhen((waits) => waits.some(({ reason }) => reason === "timer"))
  await run.world.advance(2 * minute)
  await run.engine.until(async () =>
    [...(await run.world.history(id)).steps.values()].some(({ attempts }) => attempts.at(-1).data.happened)
  )
}

/** Actions of one's own making: `card` is an inline payment that lasts until `release`. */
const bank = (policies = {}) => {
  const paid = []
  const [begun, released] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const inline = (name, execute, more = {}) =>
    Action.make({ name, tier: "irreversible", success: Schema.String, error: Schema.String, execute, ...more })
  const record = (name) => Effect.sync(() => (paid.push(name), name))
  const Outer = Action.make("outer", { payload: {}, success: Schema.Any, error: Schema.Any })
  return {
    paid,
    inline,
    card: inline("card", begun.open.pipe(Effect.andThen(released.await), Effect.andThen(record("card"))), policies),
    cash: inline("cash", record("cash")),
    begun: () => Effect.runPromise(begun.await),
    release: () => released.openUnsafe(),
    outer: Outer.call({}),
    doing: (body) => Outer.toLayer(() => body)
  }
}

const decide = async (run, decision, runId = id) => {
  const [{ cause, steps }] = await run.world.quarantines(runId)
  expect(cause).toBe("outcome_unknown")
  await run.engine.run(run.engine.control.decide(runId, steps[0].key, decision, operator))
}

const inChild = (node) => flowOf(node, "child").child({})

const payers = {
  "a step": pay("slow"),
  "the last step of a chain": step("look up").pipe(Node.andThen(pay("slow")), Node.map(String)),
  "a step that others follow": pay("slow").pipe(Node.andThen(step("receipt")), Node.andThen(step("file"))),
  "an inner race": Node.race({ pay: pay("slow"), never: signalled("never") }),
  "a child": inChild(Node.andThen(pay("slow"), step("receipt"))),
  "a grandchild": flowOf(inChild(pay("slow")), "parent").child({})
}

describe.each(Object.entries(payers))("a timer that fires during a payment in %s", (_, payer) => {
  it.each([
    ["race", orElse(Node.race({ timer, payer }))],
    ["any", orElse(Node.any({ timer, payer }))],
    ["quorum", orElse(Node.quorum(2, { timer, payer, vote: step("vote") }))],
    ["race whose own arm pays", Node.race({ timer: Node.andThen(timer, pay("other way")), payer })],
    [
      "race whose own arm starts a child",
      Node.race({ timer: Node.andThen(timer, flowOf(pay("other way"), "other").child({})), payer })
    ]
  ])("loses a %s", async (__, plan) => {
    const run = await launch(plan)
    await run.began("slow")
    await fire(run)
    await run.world.advance(5 * minute)
    run.release("slow")
    expect(await run.result()).toHaveProperty("value")
    expect(run.calls).not.toContain("other way")
    expect(run.interrupted).toEqual([])
  })
})

describe("a join that waits for a payment", () => {
  const waiting = async (plan, ...layers) => {
    const run = await launch(plan, {}, ...layers)
    await run.began("slow")
    await fire(run)
    return run
  }

  it.each([
    ["a signal", Node.andThen(pay("slow"), signalled("never"))],
    ["a further payment", Node.andThen(pay("slow"), pay("second"))],
    ["a signal, in a child", inChild(Node.andThen(pay("slow"), signalled("never")))]
  ])("goes to the timer if the member still has %s before it", async (_, payer) => {
    const run = await waiting(Node.race({ timer, payer }))
    run.release("slow")
    expect(await run.result()).toEqual({ value: "timer" })
    expect(run.calls).toEqual(["slow"])
    expect(await run.states()).toMatchObject({ "root.flow.race.payer": "skipped" })
  })

  describe.each([
    ["after the race", (payer) => orElse(Node.race({ timer, payer }))],
    ["in the timer's arm", (payer) => Node.race({ timer: Node.andThen(timer, pay("other way")), payer })]
  ])("and for its receipt, with the other way %s", (_, plan) => {
    const atReceipt = async () => {
      const run = await waiting(plan(Node.andThen(pay("slow"), step("slow receipt"))))
      run.release("slow")
      await run.began("slow receipt")
      return run
    }

    it("pays once through a crash", async () => {
      const run = await atReceipt()
      await run.restart()
      run.release("slow receipt")
      expect(await run.result()).toHaveProperty("value")
      expect(run.calls).not.toContain("other way")
    })
  })

  it("waits no longer than the grace period for a receipt", async () => {
    const run = await waiting(Node.race({ timer, payer: Node.andThen(pay("slow"), step("slow receipt")) }))
    run.release("slow")
    await run.began("slow receipt")
    await run.world.advance("30 seconds")
    expect(await run.result()).toEqual({ value: "timer" })
  })

  it("cancels a child that goes on to further payments", async () => {
    const payer = inChild(pay("slow").pipe(Node.andThen(pay("slow second")), Node.andThen(pay("third"))))
    const run = await waiting(Node.race({ timer, payer }))
    run.release("slow")
    await run.began("slow second")
    await run.engine.until(async () => (await run.children())[0].cancelRequestedAt)
    run.release("slow second")
    expect(await run.result()).toEqual({ value: "timer" })
    expect(run.calls).toEqual(["slow", "slow second"])
  })

  it("pays the other way in an any, once the payment has failed", async () => {
    const run = await launch(Node.any({ timer: Node.andThen(timer, pay("other way")), payer: pay("slow fail") }))
    await run.began("slow fail")
    await fire(run)
    expect(run.calls).toEqual(["slow fail"])
    run.release("slow fail")
    expect(await run.result()).toEqual({ value: "other way" })
  })

  it.each([
    [{ _tag: "happened", result: "found" }, "paid"],
    [{ _tag: "did_not_happen" }, "other way"]
  ])("follows the decision %j after a crash", async (decision, value) => {
    const run = await waiting(orElse(Node.race({ timer, payer: pay("slow") })))
    await run.restart()
    await run.engine.reaches(id, "quarantined")
    await decide(run, decision)
    expect(await run.result()).toEqual({ value })
    expect(run.calls.filter((name) => name === "slow")).toHaveLength(1)
  })

  it("does not go on while a child's outcome is unknown", async () => {
    const run = await waiting(orElse(Node.race({ timer, payer: inChild(pay("slow")) })))
    await run.restart()
    const [child] = await run.children()
    await run.engine.reaches(child.id, "quarantined")
    await run.engine.reaches(id, "suspended")
    await decide(run, { _tag: "happened", result: "found" }, child.id)
    expect(await run.result()).toEqual({ value: "paid" })
  })

  it("gives the payment its win after a crash between its outcome and the verdict", async () => {
    const run = await waiting(orElse(Node.race({ timer, payer: pay("slow") })))
    await run.engine.run(run.engine.control.quarantine(id, { ...operator, reason: "stop here" }))
    run.release("slow")
    await run.engine.reaches(id, "quarantined")
    await run.restart(0, () => run.world.client.wait.deleteMany({ where: { name: { startsWith: "Join/" } } }))
    await run.engine.run(run.flow.resume(id))
    expect(await run.result()).toEqual({ value: "paid" })
  })

  it.each([false, true])("waits for the step around an inline payment (after a crash: %s)", async (crashes) => {
    const { card, outer, doing, begun, release, paid } = bank({ idempotencyKey: "key" })
    const receipt = Action.make({ name: "receipt", execute: Effect.void })
    const run = await launch(orElse(Node.race({ timer, outer })), {}, doing(Effect.tap(card, receipt)))
    await begun()
    await fire(run)
    if (crashes) await run.restart()
    release()
    expect(await run.result()).toEqual({ value: "paid" })
    expect([paid, run.calls]).toEqual([["card"], []])
  })

  it("goes to the timer while the payment is backing off, and makes no further attempt", async () => {
    const { inline, outer, doing } = bank()
    let attempts = 0
    const retryPolicy = RetryPolicy.make({ initialMs: 10 * minute, factor: 1, maxMs: 10 * minute, maxAttempts: 5 })
    const failing = Effect.suspend(() => Effect.fail(`attempt ${++attempts}`))
    const run = await launch(
      Node.race({ timer, outer }),
      {},
      doing(inline("card", failing, { idempotencyKey: "key", retryPolicy }))
    )
    await run.rests()
    await run.world.advance(2 * minute)
    expect([await run.result(), attempts]).toEqual([{ value: "timer" }, 1])
  })
})

describe("a payment that loses to a step", () => {
  const lost = async () => {
    const run = await launch(Node.andThen(Node.race({ payer: pay("slow"), quick: step("slow quick") }), step("next")))
    await run.began("slow")
    run.release("slow quick")
    await run.engine.until(async () => (await run.states())["root.flow.andThen.race.quick"] === "built")
    return run
  }

  it("is recorded before the run goes on", async () => {
    const run = await lost()
    expect(run.calls).not.toContain("next")
    run.release("slow")
    expect(await run.result()).toEqual({ value: "next" })
    expect(await run.states()).toMatchObject({ "root.flow.andThen.race.quick": "built" })
  })

  it("holds the run if it outlasts its grace period", async () => {
    const run = await lost()
    await run.world.advance("30 seconds")
    await run.engine.reaches(id, "quarantined")
    expect(run.calls).not.toContain("next")
    await decide(run, { _tag: "did_not_happen" })
    expect(await run.result()).toEqual({ value: "next" })
    expect(run.calls.toSorted()).toEqual(["next", "slow", "slow quick"])
  })
})

it.each([
  ["a sibling", pay("slow")],
  ["a sibling's child", inChild(pay("slow"))]
])("a catch does not go on from a failed all while %s is in mid-payment", async (_, payer) => {
  const all = Node.all({ payer, other: Node.andThen(timer, Node.fail("no")) })
  const run = await launch(Node.catch(all, { onFailure: () => step("recover") }))
  await run.began("slow")
  await fire(run)
  await run.engine.until(async () => (await run.states())["root.flow.protected.all.other"] === "failed")
  expect(run.calls).toEqual(["slow"])
  run.release("slow")
  expect(await run.result()).toEqual({ value: "recover" })
  expect(await run.world.runRow(id)).toMatchObject({ unknownOutcomes: 0 })
})

describe("raceAll", () => {
  const nap = DurableClock.sleep({ name: "nap", duration: 2 * minute })
  const race = (...effects) =>
    DurableDeferred.raceAll({ name: "race", success: Schema.Any, error: Schema.Any, effects })

  describe.each([false, true])("with a crash: %s", (crashes) => {
    it.each(["after it", "in the timer's member", "in a child"])("pays once, with the other way %s", async (where) => {
      const { card, cash, outer, doing, begun, release, paid } = bank({ idempotencyKey: "key" })
      const fired = Latch.makeUnsafe()
      const timeout = Effect.as(Effect.andThen(nap, fired.open), "timer")
      const Paying = Action.make("paying", { payload: {}, success: Schema.String, error: Schema.String })
      const Child = flowOf(Paying.call({}), "child")
      const payer = where === "in a child" ? Child.execute({}, { executionId: "child" }) : card
      const body =
        where === "in the timer's member"
          ? race(Effect.andThen(timeout, cash), payer)
          : Effect.flatMap(race(timeout, payer), (won) => (won === "timer" ? cash : Effect.succeed(won)))
      const run = await launch(
        outer,
        {},
        doing(body),
        Layer.merge(
          Paying.toLayer(() => card),
          Interpreter.layer(Child)
        )
      )
      await begun()
      await run.waitsWhen((waits) => waits.some(({ reason }) => reason === "timer"))
      await run.world.advance(2 * minute)
      await Effect.runPromise(fired.await)
      if (crashes) await run.restart()
      release()
      expect([await run.result(), paid]).toEqual([{ value: "card" }, ["card"]])
    })
  })

  it("starts irreversible members side by side, and waits for the loser", async () => {
    const { card, cash, outer, doing, begun, release, paid } = bank()
    const run = await launch(outer, {}, doing(Action.raceAll("both", [card, cash])))
    await begun()
    await run.engine.until(async () =>
      [...(await run.world.history(id)).steps.values()].some(({ attempts }) => attempts[0].data.ok)
    )
    release()
    expect([await run.result(), paid]).toEqual([{ value: "cash" }, ["cash", "card"]])
  })

  it("holds the run if a loser is parked in mid-payment", async () => {
    const { inline, outer, doing } = bank()
    const confirmed = Effect.as(DurableDeferred.await(WaitFor.deferred("confirmed")), "card")
    const run = await launch(outer, {}, doing(race(nap, inline("card", confirmed, { idempotencyKey: "key" }))))
    await run.rests()
    await run.world.advance(2 * minute)
    await run.engine.reaches(id, "quarantined")
    await decide(run, { _tag: "happened", result: "found" })
    expect(await run.result()).toEqual({ value: "found" })
  })
})

describe("a payment under one of Effect's races", () => {
  /** Runs `body` until its time limit has run out during the payment. */
  const overdue = async (body, plan = (outer) => outer) => {
    const desk = bank()
    const run = await launch(plan(desk.outer), {}, desk.doing(body(desk)))
    await desk.begun()
    await run.world.advance(1_000)
    return { ...desk, run }
  }
  const orCash = ({ card, cash }) => Effect.catch(Effect.timeout(card, 1_000), () => cash)
  const wrap = (execute) => Action.make({ name: "wrap", success: Schema.Any, error: Schema.Any, execute })

  it.each([
    ["after a timeout", orCash],
    ["after a timeout in an inner action", (desk) => wrap(orCash(desk))],
    ["after a timeout around an inner action", ({ card, cash }) => orCash({ card: wrap(card), cash })],
    ["on the other side", ({ card, cash }) => Effect.race(card, Effect.delay(cash, 1_000))],
    [
      "in the plan",
      ({ card }) => Effect.mapError(Effect.timeout(card, 1_000), String),
      (outer) => Node.catch(outer, { onFailure: () => pay("other way") })
    ]
  ])("wins, and the other way %s is not taken", async (_, body, plan) => {
    const { run, release, paid } = await overdue(body, plan)
    release()
    expect([await run.result(), paid, run.calls]).toEqual([{ value: "card" }, ["card"], []])
  })

  it("holds the run if it outlasts its grace period", async () => {
    const { run, paid } = await overdue(orCash)
    await run.world.advance("30 seconds")
    await run.engine.reaches(id, "quarantined")
    await decide(run, { _tag: "happened", result: "found" })
    expect([await run.result(), paid]).toEqual([{ value: "found" }, []])
  })

  it("does not hold back a payment under a timeout of its own", async () => {
    const { card, cash, outer, doing, release, paid } = bank()
    const both = [card, Effect.tap(cash, Effect.sync(release))].map((one) => Effect.timeout(one, "1 hour"))
    const run = await launch(outer, {}, doing(Effect.all(both, { concurrency: 2 })))
    expect([await run.result(), paid]).toEqual([{ value: ["card", "cash"] }, ["cash", "card"]])
  })
})
