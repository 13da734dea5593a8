import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { revisionOf } from "../../../flow/human/wording.ts"
import { DurableDeferred, Flow, HumanTask, Sleep } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { inOrder, signal, wrapped } from "../../analysis/adopt/test-support/park.ts"
import { flowOf } from "../../test-support/steps.ts"
import { operator } from "../../test-support/world.ts"
import { approve, approveInStep, openDesk } from "./test-support/desk.ts"

const changed = { code: "question_changed" }
const ask = (amount) => approve({ context: { amount } })
const simple =
  (amount, asking = ask) =>
  ({ pay }) =>
  () =>
    inOrder(asking(amount), pay(amount))
const inStep = (step, body) => {
  const call = step("outer", {}, Effect.as(body, null))
  return () => call()
}

describe("an open question that a deploy rewords", () => {
  const nested =
    (amount) =>
    ({ step, payInline }) =>
      inStep(step, Effect.andThen(approveInStep({ context: { amount } }), payInline(amount)))

  it.each([
    ["in its context", simple],
    ["in its prompt", (amount) => simple(amount, () => approve({ prompt: `Pay ${amount}?` }))],
    ["inside a step", nested]
  ])("%s refuses the old answer, and takes one to the new wording under the same link", async (_, code) => {
    const desk = await openDesk(code(100))
    const [before] = await desk.questions()
    await desk.deploy(code(10_000))
    for (const revision of [undefined, undefined, revisionOf(before)]) {
      await expect(desk.answer(true, { revision })).rejects.toMatchObject(changed)
    }
    const [after] = await desk.questions()
    expect([after.id, JSON.stringify(after)]).toEqual([before.id, expect.stringContaining("10000")])
    expect(desk.paid).toEqual([])
    expect(await desk.answer(true, { revision: revisionOf(after) })).toBe("completed")
    expect(desk.paid).toEqual([10_000])
  })

  it("is reworded by a drive too", async () => {
    const code =
      (amount) =>
      ({ pay }) =>
      () =>
        Node.all({ a: inOrder(ask(amount), pay(amount)), b: signal() })
    const desk = await openDesk(code(100))
    await desk.deploy(code(10_000))
    await desk.signal()
    expect(await desk.questions()).toMatchObject([{ context: { amount: 10_000 } }])
    await expect(desk.answer()).rejects.toMatchObject(changed)
  })

  it("tells HumanTask.answer what is asked now", async () => {
    const desk = await openDesk(simple(100))
    await desk.deploy(simple(10_000))
    const address = { flow: { _tag: "flow" }, executionId: "run" }
    const token = DurableDeferred.tokenFromExecutionId(HumanTask.deferred("Approve", 1), address)
    const refusal = await desk.run(Effect.flip(HumanTask.answer({ token, value: true })))
    expect(refusal).toMatchObject({ ...changed, question: { context: { amount: 10_000 } } })
    await desk.run(HumanTask.answer({ token, value: true, revision: refusal.question.revision }))
    expect(await desk.rest()).toBe("completed")
  })
})

describe("an answer that a deploy makes stale", () => {
  const other = (tag, body) => Flow.make(tag, { payload: {}, success: Schema.Any, error: Schema.Any, body })
  const later =
    (amount) =>
    ({ pay }) =>
    () =>
      inOrder(ask(amount), signal(), pay(amount))
  const inBody = (make) => (amount) => (tools) => {
    const node = make(amount, tools)
    return () => node
  }
  const shapes = {
    "a step of the plan": later,
    "an action inside a step": inBody((amount, { step, payInline }) =>
      inOrder(ask(amount), signal(), inStep(step, payInline(amount))())
    ),
    "a child": inBody((amount, { pay }) =>
      inOrder(ask(amount), signal(), flowOf(() => pay(amount), "child").child({}))
    ),
    "the next round": inBody((amount, { pay }) =>
      inOrder(ask(amount), signal(), other("next", () => pay(amount)).to({}))
    ),
    "a round that has begun": inBody((amount, { pay }) =>
      inOrder(ask(amount), other("next", () => inOrder(signal(), pay(amount))).to({}))
    ),
    "the parent of the child that asked": inBody((amount, { pay }) =>
      inOrder(flowOf(() => ask(amount), "child").child({}), signal(), pay(amount))
    )
  }

  it.each(Object.entries(shapes))("holds back %s, until an adoption keeps it", async (_, code) => {
    const desk = await openDesk(code(100))
    await desk.answer()
    expect(await desk.check()).toBeUndefined()
    await desk.deploy(code(10_000))
    expect(await desk.check()).toMatchObject({ cause: "plan_changed", message: expect.stringContaining('"Approve"') })
    expect(await desk.signal()).toBe("quarantined")
    await desk.control((to) => to.resume("run", operator))
    expect([await desk.rest(), desk.paid]).toEqual(["quarantined", []])

    const { state, steps } = await desk.preview()
    expect(steps.flatMap(({ reworded }) => reworded)).toMatchObject([
      { was: { context: { amount: 100 } }, now: { context: { amount: 10_000 } } }
    ])
    const unagreed = desk.control(({ adoptions }) =>
      adoptions.adopt("run", { state, choices: {}, consent: [] }, operator)
    )
    await expect(unagreed).rejects.toMatchObject({ code: "consent_required" })
    expect([await desk.adopt(), desk.paid]).toEqual(["completed", [10_000]])
  })

  it("holds a child that had begun", async () => {
    const code = inBody((amount, { pay }) =>
      inOrder(ask(amount), flowOf(() => inOrder(signal(), pay(amount)), "child").child({}))
    )
    const desk = await openDesk(code(100))
    await desk.answer()
    await desk.deploy(code(10_000))
    const { id } = await desk.world.client.run.findFirst({ where: { flow: "child" } })
    expect([await desk.signal("go", id), desk.paid]).toEqual(["quarantined", []])
    expect([await desk.adopt({}, id), desk.paid]).toEqual(["completed", [10_000]])
  })

  it("is found in the first of two children of one flow", async () => {
    const code = inBody((amount, { pay }) => {
      const body = ({ isFirst }) => ask(isFirst ? amount : 5)
      const Ask = Flow.make("ask", { payload: { isFirst: Schema.Boolean }, success: Schema.Any, body })
      return inOrder(Ask.child({ isFirst: true }), Ask.child({ isFirst: false }), signal(), pay(amount))
    })
    const desk = await openDesk(code(100))
    await desk.answer()
    await desk.answer()
    await desk.deploy(code(10_000))
    expect([await desk.signal(), desk.paid]).toEqual(["quarantined", []])
    expect([await desk.adopt(), desk.paid]).toEqual(["completed", [10_000]])
  })

  it.each([
    [100, "completed"],
    [10_000, "quarantined"]
  ])("is judged where the question of an ended child has moved to, for %i", async (changedTo, status) => {
    const code = (place) =>
      inBody((amount, { pay }) => inOrder(flowOf(() => place(ask(amount)), "child").child({}), signal(), pay(amount)))
    const desk = await openDesk(code((node) => node)(100))
    await desk.answer()
    await desk.deploy(code(wrapped)(changedTo))
    expect(await desk.signal()).toBe(status)
    if (status === "quarantined") await desk.adopt()
    expect(desk.paid).toEqual([changedTo])
  })

  it("holds a step that asked inside", async () => {
    const go = DurableDeferred.await(DurableDeferred.make("WaitFor/go", { success: Schema.Json }))
    const code =
      (amount) =>
      ({ step, payInline }) =>
        inStep(step, Effect.all([approveInStep({ context: { amount } }), go, payInline(amount)]))
    const desk = await openDesk(code(100))
    await desk.answer()
    await desk.deploy(code(10_000))
    expect([await desk.signal(), desk.paid]).toEqual(["quarantined", []])
    expect([await desk.adopt(), desk.paid]).toEqual(["completed", [10_000]])
  })

  it("can be asked for again", async () => {
    const desk = await openDesk(later(100))
    await desk.answer()
    await desk.deploy(later(10_000))
    await desk.signal()
    expect(await desk.adopt({ "root.flow.andThen": null })).toBe("suspended")
    expect([await desk.questions(), desk.paid]).toMatchObject([[{ context: { amount: 10_000 } }], []])
    expect([await desk.answer(), desk.paid]).toEqual(["completed", [10_000]])
  })

  it("is kept for one wording only, and not by an adoption that was previewed on another", async () => {
    const desk = await openDesk(later(100))
    await desk.answer()
    await desk.deploy(later(200))
    const { state } = await desk.preview()
    await desk.adopt()
    await desk.deploy(later(10_000))
    expect(await desk.signal()).toBe("quarantined")
    const current = await desk.preview()
    await desk.deploy(later(20_000))
    expect([state, current.state]).not.toContain((await desk.preview()).state)
  })

  it("is not paid on by a retry that keeps it", async () => {
    const code =
      (amount, isBroken) =>
      ({ pay, step }) => {
        const prepare = step("prepare", {}, isBroken ? Effect.fail("broken") : undefined)
        return () => inOrder(ask(amount), prepare(), pay(amount))
      }
    const desk = await openDesk(code(100, true))
    expect(await desk.answer()).toBe("failed")
    await desk.deploy(code(10_000, false))
    const node = "root.flow.then.andThen"
    const { state } = await desk.control(({ retries }) => retries.preview("run", { node }))
    const id = await desk.control(({ retries }) => retries.retry("run", { node, state, consent: [] }, operator))
    expect([await desk.rest(id), desk.paid]).toEqual(["quarantined", []])
    expect([await desk.adopt({}, id), desk.paid]).toEqual(["completed", [10_000]])
  })

  it("is found when the question has moved too", async () => {
    const desk = await openDesk(simple(100))
    await desk.deploy((tools) => () => wrapped(simple(10_000)(tools)()))
    expect(await desk.answer()).toBe("quarantined")
    expect((await desk.preview()).steps).toMatchObject([{ needsConsent: true, reworded: [{ name: "Approve" }] }])
  })

  it("is alike in runs that have come equally far", async () => {
    const desk = await openDesk(later(100))
    await desk.answer()
    await desk.begin("second")
    await desk.answer()
    await desk.begin("unanswered")
    await desk.deploy(later(10_000))
    await desk.signal("other", "second")
    const { difference } = await desk.preview()
    const { runs } = await desk.control(({ adoptions }) =>
      adoptions.alike({ flow: "flow", difference, choices: {}, after: 0 })
    )
    expect(runs.map(({ id }) => id)).toEqual(["run", "second"])
  })

  it("holds nothing if no irreversible step follows", async () => {
    const code =
      (amount) =>
      ({ pay }) =>
      () =>
        inOrder(ask(amount), pay(1), signal())
    const desk = await openDesk(code(100))
    await desk.answer()
    await desk.deploy(code(10_000))
    expect([await desk.check(), await desk.signal()]).toEqual([undefined, "completed"])
  })

  it("holds nothing in a loop that has asked again since", async () => {
    const code =
      (amount) =>
      ({ pay }) => {
        const loop = other("loop", () => inOrder(ask(amount), pay(amount), loop.to({})))
        return () => loop.to({})
      }
    const desk = await openDesk(code(100))
    await desk.answer()
    await desk.deploy(code(200))
    await expect(desk.answer()).rejects.toMatchObject(changed)
    await desk.answer(true, { revision: revisionOf((await desk.questions())[0]) })
    expect([await desk.answer(), desk.paid]).toEqual(["suspended", [100, 200, 200]])
  })
})

it("a restart, a harmless deploy and other assignees refuse nothing and hold nothing", async () => {
  const code =
    (more, last = signal("end")) =>
    ({ pay }) =>
    () =>
      inOrder(approve(more), signal(), pay(1), last)
  const desk = await openDesk(code({ context: { a: 1, b: 2 } }))
  await desk.deploy(code({ context: { b: 2, a: 1 }, assignees: ["finance"] }))
  await desk.answer()
  await desk.deploy(code({ context: { a: 1, b: 2 }, assignees: ["directors"] }, Node.succeed(null)))
  expect([await desk.check(), await desk.signal(), desk.paid]).toEqual([undefined, "completed", [1]])
})

describe("a question that gives the current time", () => {
  const asking =
    (wording) =>
    ({ pay }) =>
    () =>
      inOrder(approve(wording(new Date())), signal(), pay(1))
  const passTime = () => {
    vi.setSystemTime(Date.now() + 60_000)
    onTestFinished(() => vi.useRealTimers())
  }

  it.each(["toISOString", "toString", "toUTCString", "toLocaleString", "getTime"])(
    "by %s is neither reworded nor held by a restart",
    async (format) => {
      const code = asking((now) => ({ prompt: `Asked at ${now[format]("en-US")}.`, context: { at: now.getTime() } }))
      const desk = await openDesk(code)
      passTime()
      await desk.deploy(code)
      await desk.answer()
      passTime()
      await desk.deploy(code)
      expect([await desk.check(), await desk.signal(), desk.paid]).toEqual([undefined, "completed", [1]])
    }
  )

  it.each([
    ["its amount", (now) => `Pay 100 at ${now.toISOString()}`, (now) => `Pay 10000 at ${now.toISOString()}`],
    ["a later date to now", () => "Pay at 2999-01-01T00:00:00Z", (now) => `Pay at ${now.toISOString()}`],
    ["a past date", () => "For 2001-01-01T00:00:00Z", () => "For 2002-01-01T00:00:00Z"]
  ])("is held once a deploy changes %s", async (_, before, after) => {
    const desk = await openDesk(asking((now) => ({ prompt: before(now) })))
    await desk.answer()
    await desk.deploy(asking((now) => ({ prompt: after(now) })))
    expect([await desk.signal(), desk.paid]).toEqual(["quarantined", []])
  })
})

it("a prompt with a random number of words can be answered, and the answer kept", async () => {
  let builds = 0
  const code =
    ({ pay }) =>
    () =>
      inOrder(approve({ prompt: `Go on${", please".repeat(builds++)}?` }), pay(1))
  const desk = await openDesk(code)
  await desk.deploy(code)
  await expect(desk.answer()).rejects.toMatchObject(changed)
  expect(await desk.answer(true, { revision: revisionOf((await desk.questions())[0]) })).toBe("quarantined")
  expect([await desk.adopt(), desk.paid]).toEqual(["completed", [1]])
})

describe("a race that is parked on a question whose options change", () => {
  const choose = (options) => approve({ kind: "select", options })
  const sleep = Sleep.action.call({ millis: 60_000 })
  it.each([
    ["race", (ask) => Node.race({ ask, sleep })],
    ["any", (ask) => Node.any({ ask, sleep })],
    ["quorum", (ask) => Node.quorum(1, { ask, sleep })],
    ["race with a signal", (ask) => wrapped(Node.race({ go: signal(), ask: wrapped(ask) }))],
    ["race in a race", (ask) => Node.race({ inner: Node.race({ ask, sleep }), go: signal() })]
  ])("adopts as a %s, and asks anew", async (_, join) => {
    const desk = await openDesk(() => () => join(choose(["a"])))
    await desk.deploy(() => () => join(choose(["a", "b"])))
    expect(await desk.adopt()).toBe("suspended")
    expect(await desk.questions()).toMatchObject([{ options: ["a", "b"] }])
    expect(await desk.answer("b")).toBe("completed")
  })
})
