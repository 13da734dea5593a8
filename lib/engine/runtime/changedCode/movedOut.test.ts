import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, Flow, Graph } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { inOrder, irreversible, park, signal } from "../../analysis/adopt/test-support/park.ts"
import { makeBench, repeatsOf } from "../../analysis/retry/test-support/bench.ts"
import { flowOf } from "../../test-support/steps.ts"

const pay = (step) => step("pay", irreversible)()
const child = (node, tag = "child") => flowOf(() => node, tag).child({})
const inline = Action.make({ name: "pay", ...irreversible, execute: Effect.void })
const payingStep = (step) => step("outer", {}, inline)()
const idleStep = (step) => step("outer")()
const either = (taken, other) =>
  // oxlint-disable-next-line unicorn/no-thenable
  Node.branch(Node.succeed(true), { if: Boolean, then: () => taken, else: () => other })

/** A step that begins a run which pays. The untaken arm only has that run's flow registered. */
const beginning = (way, step, makeNode = pay) => {
  const node = makeNode(step)
  const payout = flowOf(() => node, "payout")
  const begin = way === "start" ? payout.start({}) : payout.execute({}, { executionId: "payout" })
  return either(step("outer", {}, begin)(), payout.child({}))
}
const note = (step) => step("note")()

/** Its plan depends on a payload that is a result. */
const computed = (step) => {
  const [amount, paid] = [step("amount")(), pay(step)]
  const body = ({ to }) => (to.startsWith("a") ? paid : Node.succeed(null))
  const payout = Flow.make("payout", { payload: { to: Schema.String }, success: Schema.Any, error: Schema.Any, body })
  return Node.bindPlanned(amount, (to) => payout.child({ to }))
}

/** Each has what paid, what that becomes, and what the plan gains at its end. */
const moves = [
  [
    "out of both arms of a branch",
    (step) => either(payingStep(step), pay(step)),
    (step) => either(idleStep(step), Node.succeed(null)),
    pay
  ],
  ["out of a step into a new child", payingStep, idleStep, (step) => child(pay(step))],
  ["out of a step into a new grandchild", payingStep, idleStep, (step) => child(child(pay(step), "grandchild"))],
  ["out of a step into a new child whose plan is not known yet", payingStep, idleStep, computed],
  [
    "out of a step into a new next round",
    payingStep,
    idleStep,
    (step) => ((paid) => flowOf(() => paid, "next").to({}))(pay(step))
  ],
  [
    "out of one child into a new one",
    (step) => child(pay(step)),
    (step) => child(note(step)),
    (step) => child(pay(step), "second")
  ],
  [
    "out of a child's later round",
    (step) => ((paid) => child(flowOf(() => paid, "next").to({})))(pay(step)),
    (step) => child(note(step)),
    pay
  ],
  [
    "out of a child's earlier round",
    (step) => child(inOrder(pay(step), flowOf(() => Node.succeed(null), "next").to({}))),
    (step) => child(note(step)),
    pay
  ],
  [
    "with the step that makes it, from a grandchild to a child",
    (step) => child(child(payingStep(step), "payout")),
    (step) => child(note(step)),
    (step) => child(payingStep(step), "payout")
  ],
  ...["execute", "start"].map((way) => [
    `out of a run that a step began with ${way}`,
    (step) => beginning(way, step),
    (step) => beginning(way, step, note),
    pay
  ])
]

const ending =
  (first, last = note) =>
  (step) =>
    inOrder(first(step), signal(), last(step))

const expectConsentFor = async (run, action) => {
  const before = run.calls()
  expect(await run.signal()).toBe("quarantined")
  expect(run.calls()).toEqual(before)
  const asked = (await run.preview()).steps.filter(({ needsConsent }) => needsConsent)
  expect(asked).toMatchObject([{ action: action ?? expect.any(String) }])
  expect(await run.refusal()).toMatchObject({ code: "consent_required" })
  await run.adopt({ consent: [asked[0].id] })
  expect(await run.letRepeat()).toBe("completed")
}

/** Code for a retry: the run fails at "tell". */
const failing =
  (first, last = note) =>
  (step) => {
    const node = inOrder(first(step), signal(), step("tell")(), last(step))
    Graph.build(node)
    return () => node
  }

const failed = async (code) => {
  const bench = await makeBench(code, "tell")
  const isBusy = () => bench.world.client.run.count({ where: { status: { in: ["pending", "running"] } } })
  await bench.begin()
  await bench.engine().until(async () => !(await isBusy()))
  // A run that was started in the same millisecond could be the failing step's own.
  await bench.world.advance("1 second")
  await bench.signal("run", "go")
  await bench.engine().reaches("run", "failed")
  return bench
}

const consented = [["pay", "succeeded", "new", true]]

describe.each(moves)("a payment that moves %s", (_, before, after, gained) => {
  it("holds the run, which needs consent to adopt the plan", async () => {
    const run = await park(ending(before))
    await run.deploy(ending(after, gained))
    await expectConsentFor(run)
  })

  it("needs consent in a retry", async () => {
    const bench = await failed(failing(before))
    expect(repeatsOf(await bench.preview("tell"))).toEqual([])
    await bench.deploy(failing(after, gained))
    expect(repeatsOf(await bench.preview("tell"))).toEqual(consented)
  })
})

describe.each([
  ["the same call in a child and in its parent", (step) => child(pay(step)), pay, pay],
  ["the same call in a step and after it", payingStep, pay, pay],
  ["the same call in two children", (step) => child(pay(step)), ...Array(2).fill((step) => child(pay(step), "second"))],
  ["a later call that is only regrouped", payingStep, pay, (step) => inOrder(note(step), pay(step))],
  ["a further run of the child that paid", (step) => child(pay(step)), note, (step) => child(pay(step))],
  ["a new child that does not pay", payingStep, note, (step) => child(step("post", irreversible)())]
])("%s", (_, first, last, lastNow) => {
  it("does not hold the run", async () => {
    const run = await park(ending(first, last))
    await run.deploy(ending(first, lastNow))
    expect(await run.signal()).toBe("completed")
  })

  it("needs no consent in a retry", async () => {
    const bench = await failed(failing(first, last))
    await bench.deploy(failing(first, lastNow))
    expect(repeatsOf(await bench.preview("tell"))).toEqual([])
  })
})

it("a new call in an arm that the run has passed by does not hold it", async () => {
  const run = await park(ending((step) => either(payingStep(step), note(step))))
  await run.deploy(ending((step) => either(payingStep(step), pay(step))))
  expect(await run.signal()).toBe("completed")
})

it("a new call behind a failure that a resume would try again holds the run", async () => {
  const code = (first, last) => (step) => {
    const node = inOrder(first(step), step("tell")(), last(step))
    return [flowOf(() => node).annotate(Flow.SuspendOnFailure, true)]
  }
  const bench = await makeBench(code(payingStep, note), "tell")
  await bench.begin()
  await bench.deploy(code(idleStep, pay))
  await bench.signal("run", "unrelated")
  const { rests, run, control } = bench.engine()
  expect((await rests("run")).status).toBe("quarantined")
  expect((await run(control.adoptions.preview("run", {}))).steps[0]).toMatchObject({ needsConsent: true })
})

it("what a step did inside needs consent to run again after an adoption has left that step behind", async () => {
  const run = await park(ending(payingStep))
  await run.deploy(ending(note))
  expect(await run.adopt({ consent: [(await run.preview()).steps[0].id] })).toBe("suspended")
  await run.deploy(ending(note, pay))
  await expectConsentFor(run, "outer")
})

it("a retry of a retry asks about a payment in a run that the first one's kept step started", async () => {
  const bench = await failed(failing((step) => beginning("start", step)))
  const second = await bench.start("tell")
  await bench.engine().reaches(second, "failed")
  await bench.deploy(failing((step) => beginning("start", step, note), pay))
  expect(repeatsOf(await bench.preview("tell", second))).toEqual(consented)
})

describe("a child that cannot be searched is taken to have paid", () => {
  const family = (step) => child(child(note(step), "grandchild"))

  it("once retention has deleted a run beneath it", async () => {
    const run = await park(ending(family))
    await run.world.client.run.deleteMany({ where: { flow: "grandchild" } })
    await run.deploy(ending(family, pay))
    await expectConsentFor(run, "child")
  })

  it("past 200,000 journal entries, though only if the plan gains an irreversible call", async () => {
    const run = await park(ending(family))
    const { client } = run.world
    const { no } = await client.run.findFirstOrThrow({ where: { flow: "grandchild" } })
    await client.$executeRawUnsafe(`INSERT INTO "Entry" ("runNo", "round", "seq", "kind", "at", "data")
      WITH RECURSIVE counted (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < 200000)
      SELECT ${no}, 0, 100 + n, 'carried', 0, '{"nodes":[]}' FROM counted`)
    await run.deploy(ending(family, (step) => step("tell")()))
    expect((await run.preview()).obstacle).toMatchObject({ code: "plan_fits" })
    await run.deploy(ending(family, pay))
    expect(await run.signal()).toBe("quarantined")
    expect(await run.world.quarantines("run")).toMatchObject([{ message: expect.stringContaining('"pay"') }])
  })
})
