import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, DurableDeferred, Flow, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { onPostgres } from "../../../store/database/test-support/postgres.ts"
import { boot, flowOf } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

const wait = WaitFor.action.call({ name: "go" })
const go = DurableDeferred.await(WaitFor.deferred("go"))

/** Parks a run, deploys, lets it wake once for nothing, and then sends its signal. */
const deploy = async (before, after) => {
  const world = await makeWorld()
  const first = await boot(world, before)
  await first.begin()
  await first.rests("run")
  await first.stop()
  const second = await boot(world, after)
  await second.resume()
  await second.rests("run")
  await second.signal("go")
  const { status } = await second.reaches("run", "completed", "failed", "quarantined")
  return status === "quarantined" ? (await world.quarantines("run"))[0].cause : status
}

describe("steps that code dispatches, under changed code", () => {
  const outcome = async (before, after) => {
    const paid = []
    const pay = (name) => Action.make({ name, tier: "irreversible", execute: Effect.sync(() => void paid.push(name)) })
    const code = (body) => (step) => step("outer", {}, Effect.all(body(pay), { discard: true }))
    return [await deploy(code(before), code(after)), ...paid]
  }
  const paysThenWaits = (pay) => [pay("pay"), go]
  const raced = (pay) => Action.raceAll("first", [pay("pay")])

  it.each([
    ["is renamed", (pay) => [pay("renamed"), go]],
    ["is renamed and moved behind the wait", (pay) => [go, pay("renamed")]],
    ["is wrapped in another action", (pay) => [Action.make({ name: "around", execute: pay("pay") }), go]],
    ["is put in a race", (pay) => [raced(pay), go]]
  ])("quarantine the run when a recorded irreversible one %s", async (_, after) => {
    expect(await outcome(paysThenWaits, after)).toEqual(["plan_changed", "pay"])
  })

  it("may be added after those that are recorded, a decided race among them", async () => {
    expect(await outcome(paysThenWaits, (pay) => [pay("pay"), go, pay("mail")])).toEqual(["completed", "pay", "mail"])
    const afterRace = (pay) => [raced(pay), go, pay("mail")]
    expect(await outcome(afterRace, afterRace)).toEqual(["completed", "pay", "mail"])
  })

  it("quarantine the run when a declared one would get the result of another input", async () => {
    const paid = []
    const code = (accounts) => () => {
      const Pay = Action.make("pay", { payload: { to: Schema.String }, tier: "irreversible" })
      const Outer = Action.make("outer", { payload: {}, success: Schema.Any })
      const payAll = Pay.requirement.use(({ action }) => Effect.forEach(accounts, (to) => action({ to })))
      const pay = Pay.toLayer(({ to }) => Effect.sync(() => void paid.push(to)))
      return [
        flowOf(() => Outer.call({})),
        Layer.provideMerge(
          Outer.toLayer(() => Effect.andThen(payAll, go)),
          pay
        )
      ]
    }
    expect([await deploy(code(["customer"]), code(["fees", "customer"])), paid]).toEqual(["plan_changed", ["customer"]])
  })
})

describe("a bad deploy does not fail a parked run", () => {
  it("when a predicate that has decided now throws", async () => {
    const code = (test) => (step) => {
      const [look, pay] = [step("look"), step("pay", { tier: "irreversible" })]
      return () => Node.branch(look(), { if: test, then: () => Node.andThen(pay(), wait), else: () => Node.succeed(0) })
    }
    expect(
      await deploy(
        code(Boolean),
        code((value) => value.order.total > 0)
      )
    ).toBe("plan_changed")
  })

  it("when the payload of a step that has begun no longer fits", async () => {
    const code = (cents) => () => {
      const Pay = Action.make("pay", { payload: { cents }, success: Schema.Any })
      return [flowOf(() => Pay.call({ cents: 1.5 })), Pay.toLayer(() => go)]
    }
    expect(await deploy(code(Schema.Number), code(Schema.Int))).toBe("plan_changed")
  })

  // In a fleet such a child waits for a worker that has its action.
  it.skipIf(onPostgres)(
    "but a child's own refusal fails its parent, since no deploy could mend that record",
    async () => {
      const child = Flow.make("child", { payload: {}, body: () => Action.make("missing", { payload: {} }).call({}) })
      const code = () => () => Node.andThen(wait, child.child({}))
      expect(await deploy(code, code)).toBe("failed")
    }
  )
})

describe("a result that a person enters for an inline step", () => {
  it("is asked for again if it does not fit", async () => {
    const world = await makeWorld()
    let key
    const execute = Effect.flatMap(Action.CurrentInvocationKey, (own) => ((key = own), Effect.never))
    const code = (step) =>
      step("outer", {}, Action.make({ name: "pay", tier: "irreversible", success: Schema.Int, execute }))
    const first = await boot(world, code)
    await first.begin()
    await first.until(() => world.client.entry.count({ where: { data: { contains: '"pay"' } } }))
    await first.crash()
    const second = await boot(world, code)
    for (const result of ["seven", 7]) {
      await second.reaches("run", "quarantined")
      await second.run(second.control.decide("run", key, { _tag: "happened", result }, operator))
    }
    expect(await second.result()).toMatchObject({ value: 7 })
  })
})
