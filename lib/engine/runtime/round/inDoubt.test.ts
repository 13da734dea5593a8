import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, DurableClock, Flow, Interpreter, RetryPolicy, Sleep } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { unknownSteps } from "../../../store/commands/unknown.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

class Declined extends Schema.TaggedError<Declined>()("Declined", {}) {}

const Pay = Action.make("pay", {
  payload: {},
  success: Schema.String,
  error: Declined,
  tier: "irreversible",
  idempotencyKey: "k",
  retryPolicy: RetryPolicy.make({ initialMs: 60_000, factor: 1, maxMs: 60_000, maxAttempts: 2 })
})
const Note = Action.make("note", { payload: { text: Schema.String }, success: Schema.String, tier: "irreversible" })
const pay = Pay.call({})
const note = (text) => Note.call({ text })
const after = (seconds, node) => Node.andThen(Sleep.action.call({ millis: seconds * 1_000 }), node)
const caught = (node) => Node.catch(node, { onFailure: () => Node.succeed("caught") })
const flowOf = (tag, body, options = {}) =>
  Flow.make(tag, { payload: {}, success: Schema.Any, error: Schema.Any, body: () => body, ...options })

const reset = new Error("read ECONNRESET")

const Contest = Action.make("contest", { payload: {}, success: Schema.String })
const contest = Contest.toLayer(() =>
  Action.raceAll("contest", [
    Action.make({
      name: "inline",
      success: Schema.String,
      tier: "irreversible",
      idempotencyKey: "k",
      retryPolicy: RetryPolicy.make({ initialMs: 1, factor: 1, maxMs: 1, maxAttempts: 1 }),
      execute: Effect.tryPromise(() => Promise.reject(reset))
    }),
    Action.make({
      name: "timer",
      success: Schema.String,
      execute: Effect.as(DurableClock.sleep({ name: "late", duration: "100 seconds" }), "late")
    })
  ])
)

/** The bank gives the replies in turn, and throws those that are errors. */
const begin = async (body, replies: Array<unknown> = [reset, reset], child = flowOf("child", pay)) => {
  const world = await makeWorld()
  const flow = flowOf("flow", typeof body === "function" ? body(child) : body)
  const notes: Array<string> = []
  const bank = Pay.implement((_, { attempt }) => {
    const reply = replies[attempt - 1]
    return reply instanceof Error ? Promise.reject(reply) : Promise.resolve(reply)
  })
  const notary = Note.implement(({ text }) => (notes.push(text), text))
  const engine = await world.start(
    Layer.mergeAll(Interpreter.layer(flow), Interpreter.layer(child), bank, notary, contest)
  )
  await engine.run(flow.execute({}, { executionId: "run", discard: true }))
  await engine.rests("run")
  for (const { id } of await world.client.run.findMany()) await engine.rests(id)
  const pass = async (seconds) => {
    await world.advance(seconds * 1_000)
    return engine.rests("run")
  }
  const decide = async (decision, id = "run") => {
    const [key] = (await unknownSteps(world.client, (await world.runRow(id)).no)).keys()
    await engine.run(engine.control.decide(id, key, decision, operator))
  }
  const cancel = () => engine.run(engine.control.cancel("run", operator))
  const result = () => engine.run(flow.execute({}, { executionId: "run" }))
  return { world, engine, notes, pass, decide, cancel, result }
}

const paid = { _tag: "happened", result: "paid" }

describe("a race with a payment in doubt", () => {
  it.each([
    [paid, "paid"],
    [{ _tag: "did_not_happen" }, "late"],
    [{ _tag: "fail" }, "caught"]
  ])("is held until a person has decided: %o", async (decision, winner) => {
    const run = await begin(caught(Node.race({ pay, timer: after(10, Node.succeed("late")) })))
    await run.pass(10)
    expect(await run.engine.reaches("run", "quarantined")).toMatchObject({ unknownOutcomes: 1 })
    expect((await run.world.quarantines("run"))[0].message).toContain("ECONNRESET")
    await run.decide(decision)
    expect(await run.result()).toBe(winner)
    expect(await run.world.runRow("run")).toMatchObject({ unknownOutcomes: 0 })
  })

  it.each([
    ["a step", () => pay],
    [
      "a loop",
      () =>
        Node.map(
          Node.forEach([1], () => pay),
          ([one]) => one
        )
    ],
    ["a child", (child) => child.child({})]
  ])("keeps a rival from paying while %s retries", async (_, member) => {
    const run = await begin(
      (child) => Node.race({ pay: member(child), timer: after(10, note("other")) }),
      [reset, "paid"]
    )
    await run.pass(10)
    await run.pass(50)
    expect([await run.result(), run.notes]).toEqual(["paid", []])
  })

  it.each([note("other"), Node.succeed("other")])("does not drop its failure (%#)", async (other) => {
    const run = await begin(Node.any({ pay, timer: after(100, other) }))
    await run.pass(60)
    await run.pass(40)
    await run.engine.reaches("run", "quarantined")
    expect(run.notes).toEqual([])
    await run.decide({ _tag: "fail" })
    expect(await run.result()).toBe("other")
  })
})

describe("a race does not drop a failure in doubt", () => {
  it("of a child", async () => {
    const run = await begin((child) => Node.any({ pay: child.child({}), timer: after(100, note("other")) }))
    await run.pass(60)
    const child = await run.world.client.run.findFirstOrThrow({ where: { flow: "child" } })
    await run.engine.reaches(child.id, "failed")
    expect([(await run.pass(40)).status, run.notes]).toEqual(["suspended", []])
    await run.decide({ _tag: "fail" }, child.id)
    await expect.poll(async () => (await run.pass(300)).status, { timeout: 20_000 }).toBe("completed")
    expect(await run.result()).toBe("other")
  })

  it("in a raceAll", async () => {
    const run = await begin(Contest.call({}))
    await run.pass(100)
    expect(await run.engine.reaches("run", "quarantined")).toMatchObject({ unknownOutcomes: 1 })
    await run.decide(paid)
    expect(await run.result()).toBe("paid")
  })
})

describe("a run that ends with a payment in doubt shows it", () => {
  const failing = after(10, Node.fail("sold out"))
  it.each([
    ["its retries run out", pay, 60],
    ["a sibling fails", Node.all({ pay, failing }), 10],
    [
      "an item fails",
      Node.forEach([true, false], (pays) =>
        Node.branch(Node.succeed(pays), { if: (is) => is, then: () => pay, else: () => failing })
      ),
      10
    ],
    ["a catch takes other errors", Node.catch(pay, { error: Declined, onFailure: () => note("no") }), 60]
  ])("when %s", async (_, body, seconds) => {
    const run = await begin(body)
    await run.pass(seconds)
    expect(await run.engine.reaches("run", "failed")).toMatchObject({ unknownOutcomes: 1 })
  })

  it("when a later attempt dies", async () => {
    const run = await begin(pay, [reset, 42])
    await run.pass(60)
    expect(await run.engine.reaches("run", "failed")).toMatchObject({ unknownOutcomes: 1 })
  })

  it.each([
    ["cancelled", paid, ["refund PAID"]],
    ["failed", paid, ["refund PAID"]],
    ["failed", { _tag: "did_not_happen" }, []]
  ])("and is %s only once a person has said if its undo is owed: %o", async (status, decision, notes) => {
    const loud = Node.map(pay, (receipt) => `refund ${receipt.toUpperCase()}`)
    const run = await begin(Node.undo(loud, note))
    await (status === "failed" ? run.pass(60) : run.cancel())
    await run.engine.reaches("run", "quarantined")
    await run.decide(decision)
    expect(await run.engine.reaches("run", status)).toMatchObject({ unknownOutcomes: 0 })
    expect(run.notes).toEqual(notes)
  })
})

describe("nothing is held or shown", () => {
  const undoable = Node.undo(pay, () => note("refund"))
  it.each([
    ["a later attempt is declined", undoable, [reset, new Declined()]],
    ["a catch has had the error", caught(undoable), undefined],
    ["a catch around a loop has had it", caught(Node.forEach([1], () => undoable)), undefined],
    ["a loop has collected it", Node.forEach([1], () => undoable, { onError: "collect" }), undefined]
  ])("when %s", async (_, body, replies) => {
    const run = await begin(Node.andThen(body, Node.fail("sold out")), replies)
    await run.pass(60)
    expect(await run.engine.reaches("run", "failed")).toMatchObject({ unknownOutcomes: 0 })
    expect(run.notes).toEqual([])
  })

  it("in a parent whose catch has had a child's error", async () => {
    const run = await begin((child) => caught(Node.forEach([1], () => child.child({}))))
    await run.pass(60)
    expect(await run.result()).toBe("caught")
  })

  it.each([
    ["a sibling", (failing) => Node.all({ pay, failing })],
    [
      "an item",
      (failing) =>
        Node.forEach([true, false], (pays) =>
          Node.branch(Node.succeed(pays), { if: (is) => is, then: () => pay, else: () => failing })
        )
    ]
  ])("when a catch of %s's failure has waited for the answer", async (_, beside) => {
    const run = await begin(caught(beside(after(10, Node.fail("sold out")))), [reset, "paid"])
    expect(await run.pass(10)).toMatchObject({ status: "suspended" })
    await run.pass(50)
    expect(await run.result()).toBe("caught")
    expect(await run.world.runRow("run")).toMatchObject({ unknownOutcomes: 0 })
  })
})
