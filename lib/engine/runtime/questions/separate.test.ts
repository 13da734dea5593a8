import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { DurableDeferred, Flow, HumanTask, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { inOrder, signal, wrapped } from "../../analysis/adopt/test-support/park.ts"
import { operator } from "../../test-support/world.ts"
import { approve, approveInStep, openDesk } from "./test-support/desk.ts"

const release = (pay) =>
  Flow.make("release", {
    payload: { to: Schema.String, more: Schema.Any },
    success: Schema.Any,
    error: Schema.Any,
    body: ({ to, more }) =>
      Node.branch(approve(more), { if: (yes) => yes === true, then: () => pay(to), else: () => Node.succeed(null) })
  })

const twice =
  (combine, first = {}, second = {}) =>
  ({ pay }) => {
    const Release = release(pay)
    return () => combine(Release.call({ to: "staging", more: first }), Release.call({ to: "production", more: second }))
  }
const together = (a, b) => Node.all({ a, b })

it("two named steps ask twice, even if their questions are equal", async () => {
  const code =
    ({ pay }) =>
    () =>
      Node.steps()
        .step("first", () => approve())
        .step("staging", ({ first }) => Node.when(first, () => pay("staging")))
        .step("second", () => approve())
        .return(({ second }) => Node.when(second, () => pay("production")))
  const desk = await openDesk(code)
  expect(await desk.answer(true)).toBe("suspended")
  await desk.deploy(code)
  expect(await desk.answer(false)).toBe("completed")
  expect(desk.paid).toEqual(["staging"])
})

describe("a sub-flow that is called twice", () => {
  it("asks twice, each time with its own wording and assignees", async () => {
    const desk = await openDesk(twice(inOrder, {}, { prompt: "Production?", assignees: ["directors"] }))
    expect(await desk.questions()).toMatchObject([{ prompt: "Go on?", wait: "WaitFor/Approve#1" }])
    expect(await desk.answer()).toBe("suspended")
    expect(await desk.questions()).toMatchObject([{ name: "Approve", prompt: "Production?", assignees: ["directors"] }])
    expect(await desk.answer(false)).toBe("completed")
    expect(desk.paid).toEqual(["staging"])
  })

  it.each([
    ["in sequence", inOrder],
    ["in parallel", together]
  ])("asks twice with equal payloads, %s, through a crash after each answer", async (_, combine) => {
    const code = ({ pay }) => {
      const Release = release(pay)
      return () => combine(Release.call({ to: "x", more: {} }), Release.call({ to: "x", more: {} }))
    }
    const desk = await openDesk(code)
    for (const paid of [["x"], ["x", "x"]]) {
      await desk.deploy(code)
      await desk.answer()
      expect(desk.paid).toEqual(paid)
    }
    expect(await desk.rest()).toBe("completed")
  })

  it("gives each question its own clock and its own reassignment", async () => {
    const caught = (node) => Node.catch(node, { onFailure: () => Node.succeed(null) })
    const desk = await openDesk(
      twice((a, b) => together(caught(a), caught(b)), { timeoutMs: 1_000 }, { timeoutMs: 9_000 })
    )
    const [first, second] = await desk.questions()
    await desk.control((to) => to.reassign(second.id, ["finance"], operator))
    expect(await desk.world.client.assignment.findMany()).toMatchObject([{ question: "WaitFor/Approve~2#" }])
    expect(second.wakeAt - first.wakeAt).toBe(8_000)
    await desk.world.advance(2_000)
    expect(await desk.answer(true, second)).toBe("completed")
    expect(desk.paid).toEqual(["production"])
  })

  it("lets a program answer the second by its occurrence", async () => {
    const desk = await openDesk(twice(together))
    const address = { flow: { _tag: "flow" }, executionId: "run" }
    const token = DurableDeferred.tokenFromExecutionId(HumanTask.deferred("Approve", 1, 2), address)
    await desk.run(HumanTask.answer({ token, value: true }))
    await desk.rest()
    expect(desk.paid).toEqual(["production"])
  })

  it("keeps each question with its call through an adoption that swaps them", async () => {
    const code = (combine) => twice(combine, { maxAttempts: 2 }, { maxAttempts: 3 })
    const desk = await openDesk(code(together))
    const before = await desk.questions()
    await desk.deploy(code((a, b) => wrapped(together(b, a))))
    await desk.adopt()
    expect(await desk.questions()).toEqual(before)
    await desk.answer(true, before[1])
    expect(desk.paid).toEqual(["production"])
  })

  it("asks the second again in a retry from it, and keeps the first answer", async () => {
    const desk = await openDesk(twice((a, b) => inOrder(a, b, Node.fail("late"))))
    await desk.answer(true)
    expect(await desk.answer(false)).toBe("failed")
    const { nodeId: node } = [...(await desk.world.history("run")).steps.values()].at(-1)
    const { state } = await desk.control(({ retries }) => retries.preview("run", { node }))
    await desk.control(({ retries }) => retries.retry("run", { node, state, consent: [] }, operator))
    await desk.rest()
    expect(desk.paid).toEqual(["staging"])
    await desk.answer(true)
    expect(desk.paid).toEqual(["staging", "production"])
  })
})

describe("two calls in one body", () => {
  it.each([inOrder, together])("share an answer if they are equal", async (combine) => {
    const desk = await openDesk(() => () => combine(approve(), approve()))
    expect(await desk.answer()).toBe("completed")
  })

  it.each([{ prompt: "Really?" }, { context: 1 }, { assignees: ["a"] }, { excludeStarter: true }, { timeoutMs: 5 }])(
    "do not if one has %j",
    async (more) => {
      const desk = await openDesk(() => () => together(approve(), approve(more)))
      expect(await desk.questions()).toHaveLength(2)
    }
  )

  it("do not share a timeout", async () => {
    const ask = () => approve({ timeoutMs: 1_000 })
    const desk = await openDesk(() => () => Node.catch(ask(), { onFailure: ask }))
    await desk.world.advance(1_500)
    const again = await desk.until(async () => (await desk.questions()).find(({ wait }) => wait.includes("~2")))
    expect(await desk.answer(true, again)).toBe("completed")
  })
})

it("asks at each turn of a loop inside a step", async () => {
  const code = ({ step, payInline }) => {
    const turn = (who) => Effect.flatMap(approveInStep(), (yes) => (yes ? payInline(who) : Effect.void))
    return step("loop", {}, Effect.forEach(["a", "b", "c"], turn, { discard: true }).pipe(Effect.as(null)))
  }
  const desk = await openDesk((tools) => {
    const loop = code(tools)
    return () => loop()
  })
  for (const yes of [true, false]) expect(await desk.answer(yes)).toBe("suspended")
  expect(await desk.answer(true)).toBe("completed")
  expect(desk.paid).toEqual(["a", "c"])
})

it.each(["Approve", "Approve#1"])("does not take the signal %s for an answer", async (name) => {
  const desk = await openDesk(() => () => inOrder(WaitFor.action.call({ name }), approve(), signal()))
  await desk.signal(name)
  expect(await desk.questions()).toHaveLength(1)
  await desk.answer()
  expect(await desk.signal()).toBe("completed")
})
