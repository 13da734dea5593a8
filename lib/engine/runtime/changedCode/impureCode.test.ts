import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { Node } from "../../../plan/index.ts"
import { inOrder, signal } from "../../analysis/adopt/test-support/park.ts"
import { flow, go, live, nothing } from "../test-support/payments.ts"

describe("code that reads the clock", () => {
  const pastCutoff = async (version) => {
    let isEarly = true
    const run = await live((kit) => version(kit, () => isEarly))
    isEarly = false
    return [await run.signal(), ...run.paid]
  }
  const thenWait = (node) => inOrder(node, signal())

  it("keeps the arm that a branch has taken", async () => {
    const version = (kit, isEarly) =>
      thenWait(Node.branch(nothing(), { if: isEarly, then: () => kit.pay("early"), else: () => kit.pay("late") }))
    expect(await pastCutoff(version)).toEqual(["completed", "early"])
  })

  it("keeps that arm through a restart too", async () => {
    const version = (isEarly) => (kit) =>
      thenWait(Node.branch(nothing(), { if: () => isEarly, then: () => kit.pay("early"), else: () => kit.pay("late") }))
    const run = await live(version(true))
    await run.restart(version(false))
    expect([await run.signal(), run.paid]).toEqual(["completed", ["early"]])
  })

  it("keeps an arm in which nothing was done", async () => {
    const version = (kit, isEarly) =>
      thenWait(Node.branch(nothing(), { if: isEarly, then: nothing, else: () => kit.pay("late") }))
    expect(await pastCutoff(version)).toEqual(["completed"])
  })

  it("is held if the body builds a plan in which the payment has another place", async () => {
    const version = (kit, isEarly) =>
      flow("root", () => thenWait(Node.all(isEarly() ? { early: kit.pay("early") } : { late: kit.pay("late") })))
    expect(await pastCutoff(version)).toEqual(["plan_changed", "early"])
  })

  it("goes on if the body builds a plan that differs only further on", async () => {
    const version = (kit, isEarly) =>
      flow("root", () => inOrder(kit.pay("first"), signal(), isEarly() ? nothing() : kit.pay("late")))
    expect(await pastCutoff(version)).toEqual(["completed", "first", "late"])
  })

  it("is held, and not failed, if a map that had passed now throws", async () => {
    const version = (kit, isEarly) => thenWait(Node.map(kit.pay(), () => isEarly() || JSON.parse("")))
    expect(await pastCutoff(version)).toEqual(["plan_changed", "ann"])
  })

  it("is held if a step that waits now makes another inline payment", async () => {
    const either = (kit, isEarly) =>
      Effect.suspend(() => (isEarly() ? kit.payInline("early") : kit.payInline("late", { name: "pay late" })))
    const version = (kit, isEarly) => kit.step("either", Effect.andThen(either(kit, isEarly), go()))
    expect(await pastCutoff(version)).toEqual(["plan_changed", "early"])
  })

  it("is held if the body never builds the same plan twice", async () => {
    let builds = 0
    const run = await live((kit) => flow("root", () => inOrder(signal(), Node.all({ [builds++]: kit.pay() }))))
    expect([await run.signal(), run.paid]).toEqual(["plan_changed", []])
  })
})
