import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { DurableDeferred, HumanTask } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { operator } from "../test-support/world.ts"
import { confirm, flowOf, id, launch, resultOf, signalled, stage, step } from "./test-support/stage.ts"

const hour = 3_600_000
const ask = (request) => HumanTask.action.call({ name: "q", kind: "confirm", prompt: "Well?", ...request })
const tokenOf = (attempt, name = "q") =>
  DurableDeferred.tokenFromExecutionId(HumanTask.deferred(name, attempt), { flow: { _tag: "flow" }, executionId: id })
const answer = (run, value, attempt = 1, name = "q") =>
  run.outcome(HumanTask.answer({ token: tokenOf(attempt, name), value }))
const accepted = { value: undefined }
const notOpen = { error: { _tag: "@smthrs/flow/HumanAnswerInvalid", code: "answer_not_open" } }

const asked = async (plan) => {
  const run = await launch(plan)
  await run.rests()
  return run
}

describe("a question", () => {
  it.each([
    [{ kind: "ask" }, ""],
    [{ kind: "confirm" }, false],
    [{ kind: "select", options: ["a", "b"] }, "b"],
    [{ kind: "json" }, null],
    [{ kind: "json", schema: { type: "object", required: ["n"] } }, { n: 1 }]
  ])("of %j parks under its token, and settles with %j after a restart", async (request, value) => {
    const run = await asked(ask(request))
    expect(await run.world.waits(id)).toMatchObject([{ reason: "approval", detail: { token: tokenOf(1) } }])
    await run.restart()
    expect(await answer(run, value)).toEqual(accepted)
    expect(await run.result()).toEqual({ value })
  })

  it("is asked again, with the reason, after an answer that does not fit", async () => {
    const run = await asked(ask({}))
    await answer(run, "yes")
    await run.rests()
    await run.restart()
    const rejection = HumanTask.validate("yes", { kind: "confirm" })
    expect(await run.world.waits(id)).toMatchObject([
      { detail: { question: { attempt: 2, maxAttempts: 10, rejection } } }
    ])
    expect(await answer(run, true, 1)).toMatchObject(notOpen)
    await answer(run, true, 2)
    expect(await run.result()).toEqual({ value: true })
  })

  it("is rejected once its attempts are spent, and keeps a bounded list of the reasons", async () => {
    const options = Array.from({ length: 9 }, (_, n) => `${n}`.repeat(200))
    const run = await asked(ask({ kind: "select", options, maxAttempts: 25 }))
    for (let attempt = 1; attempt <= 25; attempt++) {
      await answer(run, "x".repeat(5_000), attempt)
      await run.rests()
    }
    const { error } = await run.result()
    expect(error).toMatchObject({ _tag: "@smthrs/flow/HumanTaskFailed", code: "rejected", task: "q", attempts: 25 })
    expect(error.rejections.join("").length).toBeLessThanOrEqual(HumanTask.maxRetainedRejectionChars)
    expect(error.rejections.at(-1)).toMatch(/\d+ .*omitted/)
  })

  it("takes planned values in its request, and gives its answer the caller's type", async () => {
    const plan = Node.bindPlanned(step("When?"), (prompt) =>
      HumanTask.decode(Schema.Date)(ask({ kind: "ask", prompt }))
    )
    const run = await asked(Node.map(plan, (date) => date.getTime()))
    expect(await run.world.waits(id)).toMatchObject([{ detail: { question: { prompt: "When?" } } }])
    await answer(run, "1970-01-01T00:00:01.000Z")
    expect(await run.result()).toEqual({ value: 1_000 })
  })

  it("makes it a defect when the caller's type disagrees with the question", async () => {
    const run = await asked(Node.catch(HumanTask.decode(Schema.String)(ask({})), { onFailure: () => step("caught") }))
    await answer(run, true)
    expect(await run.result()).toHaveProperty("defect")
  })

  it("is open beside others, and while a sibling step still runs", async () => {
    const run = await launch(Node.all({ a: confirm("a"), b: confirm("b"), work: step("slow") }))
    await run.waitsWhen((waits) => waits.length === 2)
    expect([await answer(run, false, 1, "b"), await answer(run, true, 1, "a")]).toEqual([accepted, accepted])
    run.release("slow")
    expect(await run.result()).toEqual({ value: { a: true, b: false, work: "slow" } })
  })

  it("is one question, with one answer, for every call that names it", async () => {
    const run = await asked(Node.all({ a: ask({}), b: ask({}), later: Node.andThen(signalled("go"), ask({})) }))
    await answer(run, 7)
    await run.rests()
    expect((await run.world.waits(id)).filter(({ reason }) => reason === "approval")).toHaveLength(1)
    await answer(run, true, 2)
    await run.signal("go")
    expect(await run.result()).toEqual({ value: { a: true, b: true, later: true } })
  })

  it("is asked afresh in each round, under that round's token", async () => {
    const run = await asked(Node.andThen(ask({}), flowOf(ask({}), "next").to({})))
    await answer(run, true)
    expect(await run.rests()).toMatchObject({ status: "suspended", round: 1 })
    expect(await answer(run, true)).toMatchObject(notOpen)
    const [{ detail }] = await run.world.waits(id)
    await run.engine.run(HumanTask.answer({ token: detail.token, value: false }))
    expect(await run.result()).toEqual({ value: false })
  })
})

describe("an answer", () => {
  it("is refused for an attempt or a question that is not open yet", async () => {
    const run = await asked(Node.andThen(ask({}), confirm("later")))
    expect(await answer(run, true, 2)).toMatchObject(notOpen)
    expect(await answer(run, true, 1, "later")).toMatchObject(notOpen)
  })

  it("is recorded for only one of two people who give it at once", async () => {
    const run = await asked(ask({}))
    const [yes, no] = await Promise.all([answer(run, true), answer(run, false)])
    expect([yes, no].filter((outcome) => "error" in outcome)).toMatchObject([notOpen])
    expect(await run.result()).toEqual({ value: "error" in no })
  })

  it("is never given through a signal", async () => {
    const run = await asked(ask({}))
    await expect(run.signal("q#1", true)).rejects.toMatchObject({ _tag: "signalbox/Refusal" })
  })

  it.each([
    ["malformed_token", "?"],
    ...["WaitFor/q", "WaitFor/q#0", "WaitFor/q#01", "other#1"].map((name) => [
      "deferred_mismatch",
      DurableDeferred.tokenFromExecutionId(DurableDeferred.make(name), { flow: { _tag: "flow" }, executionId: id })
    ])
  ])("fails with %s for a token that is no question's", async (code, token) => {
    expect(await (await stage()).outcome(HumanTask.answer({ token, value: true }))).toMatchObject({ error: { code } })
  })

  it("spends no attempt when it is past a bound", async () => {
    const run = await asked(ask({ kind: "json" }))
    const nested = (depth) => (depth === 0 ? 1 : [nested(depth - 1)])
    const text = "x".repeat(HumanTask.maxJsonStringBytes - 100)
    const excessive = [
      "x".repeat(HumanTask.maxJsonStringBytes + 1),
      [text, text, text],
      { ["k".repeat(HumanTask.maxJsonKeyBytes + 1)]: 1 },
      Array.from({ length: HumanTask.maxJsonMembers + 1 }, () => 0),
      Array.from({ length: HumanTask.maxAnswerNodes / 2 }, () => [0]),
      nested(HumanTask.maxAnswerDepth + 1),
      Number.NaN,
      undefined
    ]
    for (const value of excessive) expect(await answer(run, value)).toMatchObject({ error: { code: "answer_invalid" } })
    await answer(run, [text, text])
    expect(await run.result()).toEqual({ value: [text, text] })
  })
})

describe("a timeout", () => {
  it("is one clock over all attempts and restarts", async () => {
    const run = await asked(ask({ timeoutMs: hour }))
    await run.restart(hour / 2)
    await answer(run, "unfit")
    await run.rests()
    await run.world.advance(hour / 2)
    expect(await run.result()).toMatchObject({
      error: { code: "timeout", attempts: 2, rejections: [expect.any(String)] }
    })
    expect(await answer(run, true, 2)).toMatchObject(notOpen)
  })

  it("never overturns an acknowledged answer, whatever quarantine and downtime follow", async () => {
    const run = await asked(ask({ timeoutMs: hour }))
    await run.engine.run(run.engine.control.quarantine(id, { ...operator, reason: "look" }))
    expect(await answer(run, true)).toEqual(accepted)
    await run.restart(2 * hour)
    await run.engine.run(run.flow.resume(id))
    expect(await run.result()).toEqual({ value: true })
  })

  it("refuses an answer that comes after it, though the run has not been driven since", async () => {
    const run = await asked(ask({ timeoutMs: hour }))
    await run.restart(2 * hour, async () => expect(await answer(run, true)).toMatchObject(notOpen))
    expect(await run.result()).toMatchObject({ error: { code: "timeout" } })
  })

  it("of zero passes at once, and a plan can catch it", async () => {
    const plan = Node.catch(ask({ timeoutMs: 0 }), {
      error: HumanTask.HumanTaskFailed,
      onFailure: ({ code }) => step("escalate", code)
    })
    expect(await resultOf(plan)).toEqual({ value: "timeout" })
  })
})

describe("a question that nobody could answer", () => {
  const deep = (depth) => (depth === 0 ? {} : { items: deep(depth - 1) })
  const many = (count, make) => Array.from({ length: count }, (_, n) => make(n))

  it("fails as request_invalid before anyone is asked", async () => {
    const json = (schema) => ({ kind: "json", schema })
    const requests = [
      ...[0, 1.5, HumanTask.maxAttemptBudget + 1].map((maxAttempts) => ({ maxAttempts })),
      ...[-1, Number.NaN, Infinity].map((timeoutMs) => ({ timeoutMs })),
      { schema: {} },
      { kind: "select" },
      { kind: "select", options: many(HumanTask.maxOptions + 1, String) },
      { kind: "select", options: ["x".repeat(HumanTask.maxOptionBytes + 1)] },
      { name: "x".repeat(HumanTask.maxTaskNameBytes + 1) },
      { name: "half \uD800" },
      { prompt: "x".repeat(HumanTask.maxPromptBytes + 1) },
      json({ pattern: "a" }),
      json(deep(HumanTask.maxSchemaDepth + 1)),
      json({ anyOf: many(HumanTask.maxSchemaNodes, () => ({})) }),
      json({ enum: many(HumanTask.maxSchemaValueNodes + 1, Number) }),
      json({ const: deep(HumanTask.maxSchemaValueDepth + 1) }),
      json({ enum: many(3, (n) => String(n).repeat(HumanTask.maxSchemaBytes / 2.5)) })
    ]
    const codes = requests.map((request) => Node.catch(ask(request), { onFailure: ({ code }) => Node.succeed(code) }))
    const run = await launch(Node.map(Node.all(Object.fromEntries(codes.entries())), Object.values))
    expect(await run.rests()).toMatchObject({ status: "completed" })
    expect(await run.result()).toEqual({ value: requests.map(() => "request_invalid") })
  })

  it("is not one that only comes near the bounds", async () => {
    const run = await asked(
      ask({
        name: "n".repeat(HumanTask.maxTaskNameBytes - 2),
        prompt: "p".repeat(HumanTask.maxPromptBytes - 2),
        kind: "select",
        options: many(HumanTask.maxOptions, String),
        maxAttempts: HumanTask.maxAttemptBudget,
        timeoutMs: Number.MAX_SAFE_INTEGER
      })
    )
    expect(await run.rests()).toMatchObject({ status: "suspended", waitReason: "approval" })
  })
})
