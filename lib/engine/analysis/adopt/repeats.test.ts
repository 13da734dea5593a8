import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { Action, Interpreter } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { boot, flowOf } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"
import { ask, inOrder, irreversible, park, signal } from "./test-support/park.ts"

/** Parks a run by a person's hold, just after its first payment and before anything else has begun. */
const holdAfterPaying = async (code) => {
  const world = await makeWorld()
  const first = await boot(world, code)
  const gate = first.steps.hold("pay")
  await first.begin()
  await gate.entered
  await first.run(first.control.quarantine("run", { ...operator, reason: "A deploy" }))
  gate.release()
  await first.reaches("run", "quarantined")
  await first.stop()
  return world
}

const withSteps = (body) => (step) => {
  const steps = { pay: step("pay", irreversible), quote: step("quote") }
  return () => body(steps)
}

const stepsUnder = async (world, body) => {
  const { run, control } = await boot(world, withSteps(body))
  return (await run(control.adoptions.preview("run", {}))).steps
}

describe("a payment whose input has changed", () => {
  it("is not taken for a later one whose input is not known yet", async () => {
    const plan =
      (cents) =>
      ({ pay, quote }) =>
        inOrder(pay(cents), Node.bindPlanned(quote(), pay))
    const world = await holdAfterPaying(withSteps(plan(10)))
    expect(await stepsUnder(world, plan(11))).toMatchObject([
      { fate: "left", because: "input_changed", needsConsent: true }
    ])
  })

  it("is not taken for a new one whose input is not known yet", async () => {
    const run = await park((step) => Node.all({ paid: step("pay", irreversible)(10), go: signal() }))
    await run.deploy((step) => {
      const pay = step("pay", irreversible)
      return Node.all({ paid: pay(11), go: signal(), fee: Node.bindPlanned(step("quote")(), pay) })
    })
    expect(await run.refusal()).toMatchObject({ code: "consent_required" })
  })

  it("is not taken for a new one that waits for it", async () => {
    const run = await park((step) => inOrder(step("pay", irreversible)(10), signal()))
    await run.deploy((step) => {
      const pay = step("pay", irreversible)
      const paid = Node.bindPlanned(inOrder(pay(11), step("quote")()), (fee) => Node.all({ fee: pay(fee) }))
      return inOrder(paid, signal())
    })
    expect(await run.refusal()).toMatchObject({ code: "consent_required" })
  })

  it("is not taken for a later one that has its old input", async () => {
    const plan =
      (cents) =>
      ({ pay, quote }) =>
        inOrder(pay(cents), quote(), pay(10))
    const world = await holdAfterPaying(withSteps(plan(10)))
    expect(await stepsUnder(world, plan(11))).toMatchObject([{ fate: "undecided" }])
  })

  it("is not kept on trust beside a new call that may be it", async () => {
    const run = await park((step) => inOrder(step("pay", irreversible)(10), signal()))
    await run.deploy((step) => {
      const pay = step("pay", irreversible)
      return inOrder(Node.all({ fee: Node.bindPlanned(step("quote")(), pay), price: pay(11) }), signal())
    })
    expect(await run.refusal()).toMatchObject({ kind: "invalid" })
    expect(run.calls()).toEqual(["pay"])
  })
})

describe("a payment that moves to another flow", () => {
  const paying = (step) => inOrder(step("pay", irreversible)(10), signal())

  it.each(["child", "to"])("by %s is said to be one that may happen again", async (way) => {
    const run = await park(paying)
    await run.deploy((step) => {
      const pay = step("pay", irreversible)
      return inOrder(signal(), flowOf(() => pay(10), "other")[way]({}))
    })
    expect((await run.preview()).steps[0]).toMatchObject({ needsConsent: true, repeatedBy: ["root.flow.then"] })
  })

  it("out of a child is said to be one too", async () => {
    const run = await park((step) => {
      const pay = step("pay", irreversible)
      return inOrder(flowOf(() => pay(10), "other").child({}), signal())
    })
    await run.deploy(paying)
    expect((await run.preview()).steps[0]).toMatchObject({ kind: "child", repeatedBy: ["root.flow.andThen"] })
  })

  it("is not made again by a next round to which a new step sends the run", async () => {
    const run = await park(paying)
    await run.deploy((step) => {
      const pay = step("pay", irreversible)
      return Node.branch(step("route")(), {
        if: (route) => route === "old",
        // oxlint-disable-next-line unicorn/no-thenable
        then: () => paying(step),
        else: () => flowOf(() => pay(10), "other").to({})
      })
    })
    expect(await run.adopt()).toBe("quarantined")
    expect(run.calls()).toEqual(["pay", "route"])
    expect(await run.refusal()).toMatchObject({ code: "consent_required" })
    // That consent is to leave the payment behind. The review did not show that the next round makes it again.
    expect(await run.adopt({ consent: ["root.flow.then.andThen"] })).toBe("quarantined")
    expect(await run.world.quarantines("run")).toMatchObject([{ cause: "may_repeat" }])
    expect(run.calls()).toEqual(["pay", "route"])
  })
})

it("a step that started a run without awaiting it needs consent to run again", async () => {
  const world = await makeWorld()
  const code = (input) => (step) => {
    const payout = flowOf(step("pay", irreversible), "payout")
    const launch = step("launch", {}, payout.start({}))
    return [flowOf(() => inOrder(launch(input), signal())), Interpreter.layer(payout)]
  }
  const first = await boot(world, code(1))
  await first.begin()
  await first.reaches("run", "suspended")
  await first.stop()
  const { run, control } = await boot(world, code(2))
  expect((await run(control.adoptions.preview("run", {}))).steps[0]).toMatchObject({
    inside: ["payout"],
    needsConsent: true
  })
})

it("an irreversible action that moves out of a kept step needs consent to run again", async () => {
  const inline = Action.make({ name: "pay", ...irreversible, execute: Effect.void })
  const run = await park((step) => inOrder(step("outer", {}, inline)(), signal()))
  await run.deploy((step) => inOrder(step("outer")(), step("post", irreversible)(), signal()))
  expect((await run.preview()).steps[0]).toMatchObject({ fate: "kept", needsConsent: false })
  await run.deploy((step) => inOrder(step("outer")(), step("pay", irreversible)(), signal()))
  const [outer] = (await run.preview()).steps
  expect(outer).toMatchObject({ fate: "kept", inside: ["pay"], needsConsent: true })
  expect(await run.refusal()).toMatchObject({ code: "consent_required" })
  await run.adopt({ consent: [outer.id] })
  await run.letRepeat()
  expect(run.calls()).toEqual(["outer", "pay"])
})

it("an irreversible action that moves out of a kept child's child holds the run, and needs consent", async () => {
  const family = (inner) => flowOf(() => flowOf(inner, "grandchild").child({}), "child").child({})
  const run = await park((step) => inOrder(family(step("pay", irreversible)), signal(), step("tell")()))
  await run.deploy((step) => inOrder(family(step("note")), signal(), step("pay", irreversible)()))
  expect(await run.signal()).toBe("quarantined")
  expect(run.calls()).toEqual(["pay"])
  const [child] = (await run.preview()).steps
  expect(child).toMatchObject({ kind: "child", fate: "kept", inside: ["pay"], needsConsent: true })
  expect(await run.refusal()).toMatchObject({ code: "consent_required" })
  expect(await run.adopt({ consent: [child.id] })).toBe("quarantined")
  expect(await run.letRepeat()).toBe("completed")
})

it("a plan may gain an irreversible action that no child has begun", async () => {
  const child = (step) => flowOf(step("pay", irreversible), "child").child({})
  const run = await park((step) => inOrder(child(step), signal(), step("tell")()))
  await run.deploy((step) => inOrder(child(step), signal(), step("post", irreversible)()))
  expect(await run.signal()).toBe("completed")
})

it("a run is held when an action moves out of a kept step to a place that it has not reached", async () => {
  const inline = Action.make({ name: "pay", ...irreversible, execute: Effect.void })
  const run = await park((step) => inOrder(step("outer", {}, inline)(), signal(), step("tell")()))
  await run.deploy((step) => inOrder(step("outer")(), signal(), step("pay", irreversible)()))
  expect(await run.signal()).toBe("quarantined")
  expect(run.calls()).toEqual(["outer"])
  expect(await run.refusal()).toMatchObject({ code: "consent_required" })
  expect(await run.adopt({ consent: [(await run.preview()).steps[0].id] })).toBe("quarantined")
  expect(await run.letRepeat()).toBe("completed")
})

describe("an answer", () => {
  const refund = (step, order) =>
    Node.bindPlanned(step("price")(order), (cents) =>
      inOrder(ask({ context: cents }), signal(), step("pay", irreversible)(cents))
    )

  it("is not kept unasked for a question about a result that is worked out anew", async () => {
    const run = await park((step) => refund(step, "one item"))
    await run.answer()
    await run.deploy((step) => refund(step, "every item"))
    const [, question] = (await run.preview()).steps
    expect(question).toMatchObject({ fate: "left", because: "input_changed", candidates: [question.from] })
    await run.adopt()
    expect(await run.world.waits("run")).toContainEqual(expect.objectContaining({ reason: "approval" }))
  })

  it("is kept when a new step only adds to what its question shows", async () => {
    const run = await park(() => ask())
    const [{ id }] = await run.world.waits("run")
    await run.deploy((step) => Node.bindPlanned(step("history")(), (context) => ask({ context })))
    await run.adopt()
    expect(await run.world.waits("run")).toMatchObject([{ id }])
  })
})

describe("what a review showed", () => {
  const plain = (step) => inOrder(step("pay", irreversible)(), signal())

  it("includes whether a new step can be undone", async () => {
    const run = await park(plain)
    await run.deploy((step) => inOrder(step("notify")(), plain(step)))
    const { state } = await run.preview()
    await run.deploy((step) => inOrder(step("notify", irreversible)(), plain(step)))
    expect(await run.refusal({ state })).toMatchObject({ code: "run_moved" })
  })

  it("is not the same for a run that would pay again as for one that would not", async () => {
    const world = await makeWorld()
    const code = (isNew) => (step) => {
      const [pay, size] = [
        step("pay", irreversible),
        step(
          "size",
          {},
          Effect.sync(() => sizes.shift())
        )
      ]
      const rest = () =>
        Node.branch(size(), {
          if: (found) => found === "large",
          // oxlint-disable-next-line unicorn/no-thenable
          then: () => (isNew ? pay(11) : Node.succeed(null)),
          else: () => Node.succeed(null)
        })
      const first = () => Node.branch(Node.succeed(isNew), { if: Boolean, then: () => signal("never"), else: pay })
      return () => Node.all({ first: first(), rest: rest(), go: signal() })
    }
    const sizes = ["small", "large"]
    const first = await boot(world, code(false))
    for (const id of ["small", "large"]) await first.begin(id).then(() => first.reaches(id, "suspended"))
    await first.stop()
    const { run, control } = await boot(world, code(true))
    const [small, large] = await run(Effect.forEach(["small", "large"], (id) => control.adoptions.preview(id, {})))
    expect([small, large].map(({ steps }) => steps[0].repeatedBy.length)).toEqual([0, 1])
    expect(small.difference).not.toBe(large.difference)
  })
})

it("a resume does not promise what lies behind a kept step whose input has yet to be compared", async () => {
  const run = await park((step) => inOrder(step("pay", irreversible)(10), signal()))
  await run.deploy((step) =>
    inOrder(Node.bindPlanned(step("quote")(), step("pay", irreversible)), step("ship", irreversible)(), signal())
  )
  const { control, run: perform } = run.engine()
  await perform(control.quarantine("run", { ...operator, reason: "Wait" }))
  await run.adopt()
  const preview = await perform(control.previewResume("run"))
  expect(preview.calls).toContainEqual({ action: "ship", tier: "irreversible", will: 0, may: 1 })
  expect(preview.nodes).toContainEqual(expect.objectContaining({ action: "pay", effect: "undecided" }))
  await run.engine().resume()
  expect(await run.rest()).toBe("quarantined")
})
