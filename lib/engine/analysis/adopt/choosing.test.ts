import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, DurableDeferred, Flow, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { boot, flowOf } from "../../test-support/steps.ts"
import { epoch, operator } from "../../test-support/world.ts"
import { ask, inOrder, irreversible, park, signal, wrapped } from "./test-support/park.ts"

describe("equal candidates", () => {
  const once = (step) => inOrder(step("roll", irreversible)(), signal())
  const twice = (step) => {
    const roll = step("roll", irreversible, Effect.succeed("new"))
    return Node.bindPlanned(Node.all({ a: roll(), b: roll() }), (rolls) => inOrder(signal(), Node.succeed(rolls)))
  }

  it("are the operator's to choose between", async () => {
    const run = await park(once)
    await run.deploy(twice)
    const [{ id, fate, candidates }] = (await run.preview()).steps
    expect([fate, candidates]).toEqual(["undecided", ["root.flow.andThen.all.a", "root.flow.andThen.all.b"]])
    expect(await run.refusal()).toMatchObject({ code: "choice_required" })
    for (const choices of [{ [id]: "root.flow.then.andThen" }, { [id]: "nowhere" }, { nothing: null }]) {
      expect(await run.refusal({ choices })).toMatchObject({ code: "choice_invalid" })
    }
    await run.adopt({ choices: { [id]: candidates[1] } })
    await run.signal()
    expect(await run.result()).toEqual({ a: "new", b: "roll" })
  })

  it("include a later call that the run had not come to", async () => {
    const run = await park((step) => inOrder(step("roll")(), signal(), step("roll")()))
    await run.deploy((step) => inOrder(signal(), step("roll")()))
    expect(await run.fates()).toContainEqual(["roll", "undecided"])
  })

  it("need no choice where none of them has moved", async () => {
    const plan = (step, last) => inOrder(step("roll")(), step("roll")(), last)
    const run = await park((step) => plan(step, signal()))
    await run.deploy((step) => plan(step, wrapped(signal())))
    expect(await run.adopt()).toBe("suspended")
  })
})

describe("what the new plan has no place for", () => {
  const paying = (step) => inOrder(step("pay", irreversible)(1), signal())

  it("needs consent if it cannot be undone, and is found again when later code brings it back", async () => {
    const run = await park(paying)
    await run.deploy(() => inOrder(signal(), Node.succeed(null)))
    const [pay] = (await run.preview()).steps
    expect(pay).toMatchObject({ fate: "left", because: "removed", needsConsent: true, repeatedBy: [] })
    await run.adopt({ consent: [pay.id] })

    // This edit is to a part that has not been reached, and would pass in a run that had adopted nothing.
    await run.deploy((step) => inOrder(signal(), step("pay", irreversible)(1)))
    expect(await run.signal()).toBe("quarantined")
    expect(await run.adopt()).toBe("completed")
    expect(run.calls()).toEqual(["pay"])
  })

  it("does not give a changed question the answer to the old one", async () => {
    const select =
      (...options) =>
      () =>
        ask({ kind: "select", options, timeoutMs: 5_000 })
    const run = await park(select("yes", "no"))
    const [old] = await run.world.waits("run")
    await run.world.advance(3_000)
    await run.deploy(select("yes", "no", "later"))
    await run.answer("yes")
    expect((await run.preview()).steps).toMatchObject([{ because: "input_changed", question: { isAnswered: true } }])
    expect(await run.adopt()).toBe("suspended")
    const [asked] = await run.world.waits("run")
    expect(asked.id).not.toBe(old.id)
    expect(asked.wakeAt).toBe(epoch + 8_000)
  })

  it("withdraws its questions and cancels its children", async () => {
    const child = flowOf(() => signal(), "child")
    const run = await park(() => Node.all({ asked: ask(), child: child.child({}) }))
    await run.deploy(() => signal())
    const { steps } = await run.preview()
    await run.adopt({ consent: steps.filter(({ kind }) => kind === "child").map(({ id }) => id) })
    expect(await run.world.waits("run")).toMatchObject([{ name: "WaitFor/go" }])
    expect(await run.world.client.run.findFirst({ where: { flow: "child" } })).toMatchObject({ status: "cancelled" })
  })

  it("includes a result that no longer fits its schema", async () => {
    const keyed = (success, value) => (step) =>
      inOrder(step("read", { success, idempotencyKey: "k" }, Effect.succeed(value))(), signal())
    const run = await park(keyed(Schema.String, "1"))
    await run.deploy(keyed(Schema.Number, 1))
    expect((await run.fates())[0]).toEqual(["read", "result_unfit"])
    await run.adopt()
    expect(await run.signal()).toBe("completed")
    expect(run.calls()).toEqual(["read", "read"])
  })

  it("may be a step whose inside has changed, by the operator's choice", async () => {
    const effects = []
    const inner = (name) => Action.make({ name, ...irreversible, execute: Effect.sync(() => void effects.push(name)) })
    const outer = (name) => (step) =>
      step("outer", {}, Effect.andThen(inner(name), DurableDeferred.await(WaitFor.deferred("go"))))()
    const run = await park(outer("old"))
    await run.deploy(outer("new"))
    expect(await run.signal()).toBe("quarantined")
    expect(await run.refusal()).toMatchObject({ code: "plan_fits" })
    const choices = { "root.flow": null }
    expect((await run.preview(choices)).steps).toMatchObject([{ inside: ["old"], needsConsent: true }])
    expect(await run.adopt({ choices, consent: ["root.flow"] })).toBe("completed")
    expect(effects).toEqual(["old", "new"])
  })
})

describe("an adoption", () => {
  const plain = (step) => inOrder(step("pay", irreversible)(), signal())

  it("is refused once the run or the code has moved on", async () => {
    const run = await park(plain)
    await run.deploy((step) => wrapped(plain(step)))
    const first = await run.preview()
    await run.signal()
    expect(await run.refusal({ state: first.state })).toMatchObject({ kind: "conflict", code: "run_moved" })
    const second = await run.preview()
    await run.deploy((step) => inOrder(step("other")(), plain(step)))
    expect(await run.refusal({ state: second.state })).toMatchObject({ code: "run_moved" })
    await run.deploy((step) => wrapped(plain(step)))
    expect(await run.adopt({ state: second.state })).toBe("completed")
  })

  it("is made once when two people give it at the same time", async () => {
    const run = await park(plain)
    await run.deploy((step) => wrapped(plain(step)))
    const { state } = await run.preview()
    const outcomes = await Promise.allSettled([run.adopt({ state }), run.adopt({ state })])
    expect(outcomes.flatMap(({ reason }) => reason?.code ?? [])).toEqual(["run_moved"])
    expect(await run.world.client.entry.count({ where: { kind: "adopted" } })).toBe(1)
  })

  it("leaves a person's hold in place", async () => {
    const run = await park(plain)
    await run.deploy((step) => wrapped(plain(step)))
    await run.signal()
    await run.engine().run(run.engine().control.quarantine("run", { ...operator, reason: "Wait" }))
    expect(await run.adopt()).toBe("quarantined")
    expect(await run.world.quarantines("run")).toMatchObject([{ cause: "operator" }])
  })

  it("says so when the recorded results would fail the new plan", async () => {
    const run = await park(plain)
    await run.deploy((step) => inOrder(Node.map(step("pay", irreversible)(), JSON.parse), signal()))
    expect(await run.preview()).toMatchObject({ wouldFail: true })
  })

  it("has an obstacle if the code fits, cannot build a plan, or lacks the flow", async () => {
    const run = await park(plain)
    expect(await run.refusal()).toMatchObject({ code: "plan_fits" })
    await run.deploy(() => Action.make("unfiled", { payload: {} }).call({}))
    expect(await run.refusal()).toMatchObject({ code: "code_broken" })
    await run.engine().stop()
    const other = await boot(run.world, () => [
      Flow.make("other", { payload: {}, body: () => Node.succeed(undefined) })
    ])
    expect((await other.run(other.control.adoptions.preview("run", {}))).obstacle.code).toBe("flow_missing")
  })

  it("finds a long chain of steps that each take the result of the last", async () => {
    const chain = (step) => {
      const link = step("link")
      const from = (n, input) =>
        n === 200 ? signal() : Node.bindPlanned(link([n, input]), (result) => from(n + 1, result))
      return from(0, null)
    }
    const run = await park(chain)
    await run.deploy((step) => inOrder(step("first")(), chain(step)))
    await run.adopt()
    expect(await run.signal()).toBe("completed")
    expect(run.calls()).toHaveLength(201)
  })
})
