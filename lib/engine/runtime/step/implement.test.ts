import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, DurableDeferred, Flow, Interpreter, RetryPolicy, Sleep, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { lastAttempt } from "../../../store/history.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

class Declined extends Schema.TaggedError<Declined>()("Declined", { reason: Schema.String }) {}

const reset = () => Object.assign(new Error("read ECONNRESET"), { code: "ECONNRESET" })
const attempts = (maxAttempts: number) => RetryPolicy.make({ initialMs: 60_000, factor: 1, maxMs: 60_000, maxAttempts })
const declare = (options = {}) =>
  Action.make("charge", { payload: {}, success: Schema.Any, error: Declined, ...options })
const flowOf = (body, tag = "flow") => Flow.make(tag, { payload: {}, success: Schema.Any, body })

/** Starts the run "run" of a flow. */
const begin = async (flow, ...layers) => {
  const world = await makeWorld()
  const code = Layer.mergeAll(Interpreter.layer(flow), ...layers)
  const engine = await world.start(code)
  await engine.run(flow.execute({}, { executionId: "run", discard: true }))
  const outcomeOn = async (running) => {
    const exit = await running.exit(flow.execute({}, { executionId: "run" }))
    if (exit._tag === "Success") return { result: exit.value }
    return Cause.hasFails(exit.cause) ? { error: Cause.squash(exit.cause) } : { defect: Cause.squash(exit.cause) }
  }
  return { world, engine, code, outcomeOn, outcome: () => outcomeOn(engine) }
}

const beginWith = (options, run, body = (node) => node) => {
  const action = declare(options)
  return begin(
    flowOf(() => body(action.call({}))),
    action.implement(run)
  )
}

const caught = (node) => Node.catch(node, { onFailure: (error) => Node.succeed(error) })

/** A function that never ends by itself. `entered` gives its step. */
const hanging = () => {
  let enter
  const entered = new Promise<Action.Step>((resolve) => (enter = resolve))
  // It rejects long after it was stopped, when nothing awaits it.
  const run = (_, step) => (
    enter(step),
    new Promise((__, reject) => step.signal.addEventListener("abort", () => setImmediate(reject, reset())))
  )
  return { entered, run }
}

describe("an async function", () => {
  it("is retried by default after a throw, under one key, through a crash", async () => {
    const seen = []
    const { world, engine, code, outcomeOn } = await beginWith(
      { tier: "irreversible", idempotencyKey: "k" },
      async (_, step) => {
        seen.push(step)
        if (step.attempt === 1) throw reset()
        return "paid"
      }
    )
    await engine.until(async () =>
      [...(await world.history("run")).steps.values()].some((step) => lastAttempt(step).state === "outcome")
    )
    await engine.crash()
    await world.advance("5 seconds")
    expect(await outcomeOn(await world.start(code))).toEqual({ result: "paid" })
    expect(seen.map(({ attempt, runId, key }) => [attempt, runId, key])).toEqual(
      [1, 2].map((n) => [n, "run", seen[0].key])
    )
    expect(seen[0].key).toMatch(/^[\w-]{40,}$/)
    expect(seen[1].signal.aborted).toBe(false)
  })

  it.each([
    ["throws it", () => Promise.reject(new Declined({ reason: "no" }))],
    ["returns it", () => new Declined({ reason: "no" })],
    ["throws its fields", () => Promise.reject({ _tag: "Declined", reason: "no" })]
  ])("fails at once with its declared error if it %s", async (_, run) => {
    const { outcome } = await beginWith({ success: undefined }, run, caught)
    expect((await outcome()).result).toEqual(expect.objectContaining({ _tag: "Declined", reason: "no" }))
  })

  it.each([
    ["throws an error's class", () => Promise.reject(Declined), "Write throw new"],
    ["gives an Effect", () => Effect.succeed(1), "Use toLayer"],
    [
      "gives another type",
      async () => "1",
      'The result of the action "charge" does not fit its schema: Expected number'
    ]
  ])("is told what is wrong if it %s", async (_, run, message) => {
    const { outcome } = await beginWith({ success: Schema.Int }, run)
    expect((await outcome()).defect.message).toContain(message)
  })

  it("is shown to a person if it cannot be undone, and its result does not fit", async () => {
    const { world, engine } = await beginWith({ tier: "irreversible", success: Schema.Int }, async () => "1")
    await engine.rests("run")
    expect(await world.quarantines("run")).toMatchObject([
      { cause: "outcome_unknown", message: expect.stringContaining("does not fit its schema: Expected number") }
    ])
  })

  it("may give its result as JSON", async () => {
    const year = (node) => Node.map(node, (date: Date) => date.getUTCFullYear())
    const { outcome } = await beginWith({ success: Schema.Date }, async () => "2031-01-01T00:00:00.000Z", year)
    expect(await outcome()).toEqual({ result: 2031 })
  })

  it("has a key for each call, and the run's id in every round", async () => {
    const seen = []
    const action = declare({ tier: "irreversible", idempotencyKey: "k" })
    const effectCode = Action.make("id", { payload: {}, success: Schema.String })
    const second = flowOf(() => Node.andThen(action.call({}), effectCode.call({})), "second")
    const first = flowOf(() => Node.andThen(Node.all({ a: action.call({}), b: action.call({}) }), second.to({})))
    const { outcome } = await begin(
      first,
      action.implement((_, step) => seen.push(step)),
      effectCode.toLayer(() => Action.CurrentRunId)
    )
    expect(await outcome()).toEqual({ result: "run" })
    expect(seen.map(({ runId }) => runId)).toEqual(["run", "run", "run"])
    expect(new Set(seen.map(({ key }) => key)).size).toBe(3)
  })

  it("logs to its attempt, without secrets", async () => {
    const { world, outcome } = await beginWith(
      {},
      (_, step) => (step.log("sent", { token: Redacted.make("hunter2") }), 1)
    )
    await outcome()
    const [{ data }] = await world.client.entry.findMany({ where: { kind: "log" } })
    expect(JSON.parse(data).lines).toMatchObject([{ message: 'sent {"token":"<redacted>"}' }])
  })

  it("has its signal aborted by a cancel, a lost race and a shutdown", async () => {
    const racing = (node) => Node.race({ node, timer: Sleep.action.call({ millis: 1000 }) })
    const ends = [
      ({ engine }) => engine.run(engine.control.cancel("run", operator)).then(() => engine.rests("run")),
      async ({ world, engine, outcome }) => {
        await engine.until(() => world.client.wait.count({ where: { dueAt: { not: null } } }))
        await world.advance(1000)
        await outcome()
      },
      ({ engine }) => engine.crash()
    ]
    for (const end of ends) {
      const { entered, run } = hanging()
      const begun = await beginWith({}, run, racing)
      const { signal } = await entered
      await end(begun)
      expect(signal.aborted).toBe(true)
      await begun.world.close()
    }
  })
})

describe("StepFailed", () => {
  it.each([
    [reset(), 'The action "charge" threw: read ECONNRESET'],
    ["oops", 'The action "charge" threw: oops'],
    [undefined, 'The action "charge" threw: null'],
    [{ status: 503 }, 'The action "charge" threw: {"status":503}']
  ])("ends the retries of %o, and can be picked by a catch", async (thrown, message) => {
    let calls = 0
    const picked = (node) =>
      Node.catch(node, { error: Action.StepFailed, onFailure: (error) => Node.succeed(error.message) })
    // A network error has these fields too.
    const options = { retryPolicy: attempts(2), error: Schema.Struct({ code: Schema.String }) }
    const { world, engine, outcome } = await beginWith(options, () => (calls++, Promise.reject(thrown)), picked)
    await engine.rests("run")
    await world.advance("1 minute")
    expect([await outcome(), calls]).toEqual([{ result: message }, 2])
  })

  it("comes at once for a thrown error that the policy names", async () => {
    const { outcome } = await beginWith({ retryPolicy: { ...attempts(9), nonRetryable: ["SyntaxError"] } }, () =>
      JSON.parse("{")
    )
    expect((await outcome()).error).toMatchObject({ code: "threw", cause: { name: "SyntaxError" } })
  })

  it.each([undefined, Schema.Unknown, Schema.Struct({ message: Schema.String }), Schema.Redacted(Schema.String)])(
    "passes through a catch, a call, a round, a child and a restart, whatever they declare (%#)",
    async (error) => {
      const action = declare({ retryPolicy: attempts(1) })
      const make = (tag, body) => Flow.make(tag, { payload: {}, error, body })
      const inner = make("inner", () => Node.catch(action.call({}), { onFailure: (failure) => Node.fail(failure) }))
      const next = make("next", () => inner.call({}))
      const child = make("child", () => next.to({}))
      const { world, engine, code, outcome, outcomeOn } = await begin(
        make("flow", () => child.child({})),
        action.implement(() => Promise.reject(reset()))
      )
      const { error: first } = await outcome()
      await engine.stop()
      for (const failure of [first, (await outcomeOn(await world.start(code))).error]) {
        expect(failure).toBeInstanceOf(Action.StepFailed)
        expect(failure).toMatchObject({ code: "threw", actionName: "charge", cause: { code: "ECONNRESET" } })
      }
    }
  )

  it("is what Effect.tryPromise leads to, while Effect.promise stays a defect and says so", async () => {
    const action = declare({ retryPolicy: attempts(1) })
    const flow = flowOf(() => caught(action.call({})))
    const tried = await begin(
      flow,
      action.toLayer(() => Effect.tryPromise(() => Promise.reject(reset())))
    )
    expect((await tried.outcome()).result).toMatchObject({ code: "threw", cause: { code: "ECONNRESET" } })
    await tried.world.close()
    const { world, outcome } = await begin(
      flow,
      action.toLayer(() => Effect.promise(() => Promise.reject(reset())))
    )
    expect((await outcome()).defect).toMatchObject({ code: "ECONNRESET" })
    expect((await world.client.entry.findFirst({ where: { kind: "log" } })).data).toContain("use implement")
  })

  it.each([Schema.Unknown, Schema.Json, Action.StepFailed])("can be passed to another step (%#)", async (error) => {
    const action = declare({ retryPolicy: attempts(1) })
    const report = Action.make("report", { payload: { error }, success: Schema.String })
    const flow = flowOf(() => Node.catch(action.call({}), { onFailure: (failure) => report.call({ error: failure }) }))
    const { outcome } = await begin(
      flow,
      action.implement(() => Promise.reject(reset())),
      report.implement((given) => given.error.code)
    )
    expect(await outcome()).toEqual({ result: "threw" })
  })

  it("has kin that need no declaring either", async () => {
    const { outcome } = await begin(flowOf(() => Sleep.action.call({})))
    expect((await outcome()).error).toBeInstanceOf(Sleep.SleepRequestInvalid)
  })
})

describe("an irreversible step with no key", () => {
  const keyless = { tier: "irreversible", retryPolicy: attempts(5), timeout: "30 seconds" }

  it.each([
    ["an all", (call) => Node.all({ a: call, b: call })],
    ["a loop", (call) => Node.forEach([1, 2], () => call, { onError: "collect" })]
  ])("holds its run with what it threw, beside every other in %s that did", async (_, twice) => {
    let calls = 0
    const action = declare(keyless)
    const flow = flowOf(() => caught(twice(action.call({}))))
    let release
    const both = new Promise((resolve) => (release = resolve))
    const { world, engine } = await begin(
      flow,
      action.implement(async () => {
        if (++calls === 2) release()
        await both
        throw reset()
      })
    )
    expect(await engine.rests("run")).toMatchObject({ status: "quarantined", unknownOutcomes: 2 })
    expect(await world.quarantines("run")).toMatchObject([
      { cause: "outcome_unknown", message: expect.stringContaining("threw: read ECONNRESET") }
    ])
    expect(calls).toBe(2)
  })

  it("fails with what it threw if a person says so, where a catch sees it", async () => {
    const { world, engine, outcome } = await beginWith(keyless, () => Promise.reject(reset()), caught)
    await engine.reaches("run", "quarantined")
    const [{ steps }] = await world.quarantines("run")
    await engine.run(engine.control.decide("run", steps[0].key, { _tag: "fail" }, operator))
    expect((await outcome()).result).toMatchObject({ code: "threw", cause: { code: "ECONNRESET" } })
  })

  it("holds its run once it has timed out, and runs again only on a person's word", async () => {
    const { entered, run } = hanging()
    let calls = 0
    const { world, engine, outcome } = await beginWith(keyless, (payload, step) =>
      ++calls === 1 ? run(payload, step) : "paid"
    )
    const { key } = await entered
    await world.advance("30 seconds")
    await engine.reaches("run", "quarantined")
    expect((await world.quarantines("run"))[0].message).toContain("though it timed out after 30s.")
    await world.advance("1 hour")
    expect(calls).toBe(1)
    await engine.run(engine.control.decide("run", key, { _tag: "did_not_happen" }, operator))
    expect([await outcome(), calls]).toEqual([{ result: "paid" }, 2])
  })
})

describe("a timeout", () => {
  it("aborts the signal, and is for each attempt", async () => {
    const tries = [hanging(), hanging()]
    const options = { timeout: "30 seconds", retryPolicy: attempts(2) }
    const { world, engine, outcome } = await beginWith(options, (payload, step) =>
      tries[step.attempt - 1].run(payload, step)
    )
    for (const { entered } of tries) {
      const { signal } = await entered
      await world.advance(29_999)
      expect(signal.aborted).toBe(false)
      await world.advance(1)
      await engine.rests("run")
      expect(signal.aborted).toBe(true)
      await world.advance("1 minute")
    }
    expect((await outcome()).error).toMatchObject({
      code: "timed_out",
      message: 'The action "charge" timed out after 30s'
    })
  })

  it("holds for an inline action, and the step around that does not retry it again", async () => {
    const { entered, run } = hanging()
    const execute = Effect.promise((signal) => run({}, { signal }))
    const action = declare()
    const inner = Action.make({ name: "inner", timeout: 1000, retryPolicy: attempts(1), execute })
    const { world, outcome } = await begin(
      flowOf(() => action.call({})),
      action.toLayer(() => inner)
    )
    await entered
    await world.advance(1000)
    expect((await outcome()).error).toMatchObject({ code: "timed_out", actionName: "inner" })
  })

  it("does not count the time that a step is parked", async () => {
    const action = declare({ timeout: 1000, retryPolicy: attempts(1) })
    const { world, engine, outcome } = await begin(
      flowOf(() => action.call({})),
      action.toLayer(() => DurableDeferred.await(WaitFor.deferred("go")))
    )
    await engine.reaches("run", "suspended")
    await world.advance("1 day")
    await engine.run(engine.control.signal("run", "go", "gone", operator))
    expect(await outcome()).toEqual({ result: "gone" })
  })
})

describe("a slip in a declaration", () => {
  it.each([0, -1, Number.NaN, Infinity, "soon", "30s", null, {}])("is refused if it is the timeout %o", (timeout) => {
    expect(() => declare({ timeout })).toThrow('timeout of the action "charge" must be a finite duration')
    expect(() => Action.make({ name: "charge", timeout, execute: Effect.void })).toThrow("must be a finite duration")
  })

  it("is refused if the error is a plain class", () => {
    expect(() => declare({ error: class extends Error {} })).toThrow("Schema.TaggedError")
  })

  it("names implement if toLayer is given a promise", async () => {
    const action = declare()
    expect(() => action.toLayer(async () => 1)).toThrow("use implement")
    const { outcome } = await begin(
      flowOf(() => action.call({})),
      action.toLayer(() => Promise.reject(reset()))
    )
    expect((await outcome()).defect.message).toContain("use implement")
  })
})
