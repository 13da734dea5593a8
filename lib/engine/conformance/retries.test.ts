import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, DurableDeferred, RetryPolicy, WaitFor } from "../../flow/index.ts"
import { epoch } from "../test-support/world.ts"
import { flowOf, id, launch, launchHandler } from "./test-support/stage.ts"

const minute = 60_000

/** An inline action that logs `[name, attempt, key]` and fails while `fails` says so. */
const logged = (log, name, fails = () => false, options = {}) =>
  Action.make({
    name,
    error: Schema.String,
    ...options,
    execute: Effect.gen(function* () {
      const attempt = yield* Action.CurrentAttempt
      log.push({ name, attempt, key: yield* Action.CurrentInvocationKey })
      if (fails(attempt)) yield* Effect.fail(`${name} ${attempt}`)
    })
  })

const keysOf = (log, name) => new Set(log.filter((entry) => entry.name === name).map(({ key }) => key))

describe("Action.retry", () => {
  it("counts attempts, pins each action's key, and replays them all after a restart", async () => {
    const log = []
    const block = Effect.andThen(
      logged(log, "a"),
      logged(log, "b", (attempt) => attempt < 3)
    )
    const run = await launchHandler(
      Effect.all([Action.retry(block, { times: 5 }), logged(log, "a"), DurableDeferred.await(WaitFor.deferred("go"))], {
        discard: true
      }).pipe(Effect.as("done"))
    )
    await run.rests()
    await run.restart()
    await run.signal("go")
    expect(await run.result()).toEqual({ value: "done" })
    expect(log.map(({ name, attempt }) => name + attempt)).toEqual(["a1", "b1", "a2", "b2", "a3", "b3", "a1"])
    expect([keysOf(log, "a").size, keysOf(log, "b").size]).toEqual([2, 1])
  })

  it("keeps the pins of a nested block, and tries it afresh in each outer attempt", async () => {
    const log = []
    const inner = logged(log, "x", () => log.length < 7).pipe(Action.retry({ times: 1 }))
    const block = Effect.all([logged(log, "before"), inner, logged(log, "x")], { discard: true })
    const run = await launchHandler(Effect.as(Action.retry(block, { times: 2 }), "done"))
    expect(await run.result()).toEqual({ value: "done" })
    expect(log.map(({ name }) => name).join(" ")).toBe("before x x before x x before x x")
    expect(keysOf(log.slice(0, -1), "x").size).toBe(1)
    expect(keysOf(log, "x").size).toBe(2)
  })

  it("lets sibling blocks overlap inside one outer block", async () => {
    const log = []
    const sibling = (name) =>
      Action.retry(
        logged(log, name, (attempt) => attempt < 2),
        { times: 1 }
      )
    const run = await launchHandler(
      Effect.as(Action.retry(Effect.all([sibling("a"), sibling("b")], { concurrency: 2 }), { times: 0 }), 1)
    )
    expect(await run.result()).toEqual({ value: 1 })
    expect([log.length, keysOf(log, "a").size, keysOf(log, "b").size]).toEqual([4, 1, 1])
  })

  it("stops where its predicate says, with the last failure", async () => {
    const run = await launchHandler(
      Action.retry(
        logged([], "a", () => true),
        { while: (error) => error !== "a 2" }
      )
    )
    expect(await run.result()).toEqual({ error: "a 2" })
  })

  it("retries an irreversible action only if it has a key", async () => {
    const retried = async (idempotencyKey) => {
      const pay = logged([], "pay", (attempt) => attempt < 2, { tier: "irreversible", idempotencyKey })
      return (await launchHandler(Effect.as(Action.retry(pay, { times: 1 }), "paid"))).result()
    }
    expect(await retried("order-1")).toEqual({ value: "paid" })
    expect(await retried(undefined)).toMatchObject({
      defect: { _tag: "@smthrs/flow/IrreversibleRetryRequiresIdempotencyKey", actionName: "pay", attempt: 2 }
    })
  })
})

describe("a retryPolicy", () => {
  const policy = (options) => ({
    retryPolicy: RetryPolicy.make({ initialMs: minute, factor: 2, maxMs: 60 * minute, ...options })
  })
  const failing = async (options, failure = (attempt) => Effect.fail(`try ${attempt}`)) => {
    const error = Schema.Union([Schema.String, Action.InfraInterrupt])
    const Try = Action.make("try", { payload: {}, error, ...options })
    const tries = []
    const layer = Try.toLayer(() =>
      Effect.gen(function* () {
        tries.push({ at: (yield* Clock.currentTimeMillis) - epoch, key: yield* Action.CurrentInvocationKey })
        return yield* failure(yield* Action.CurrentAttempt)
      })
    )
    return Object.assign(await launch(flowOf(Try.call({}), "flow", { error, success: Schema.Void }), {}, layer), {
      tries
    })
  }

  it("is absent by default, so a failure is final", async () => {
    expect(await (await failing({ idempotencyKey: "k" })).result()).toEqual({ error: "try 1" })
  })

  it("parks through each backoff, counts attempts across restarts, and keeps one key and the last failure", async () => {
    const run = await failing(policy({ maxAttempts: 3 }))
    await run.parksUntil(epoch + minute)
    await run.restart(minute)
    await run.parksUntil(epoch + 3 * minute)
    await run.restart(2 * minute)
    expect(await run.result()).toEqual({ error: "try 3" })
    expect(run.tries.map(({ at }) => at)).toEqual([0, minute, 3 * minute])
    expect(new Set(run.tries.map(({ key }) => key)).size).toBe(1)
  })

  it("expires by the first attempt's start, across a restart", async () => {
    const run = await failing(policy({ expirationMs: 10 * minute }))
    await run.parksUntil(epoch + minute)
    await run.restart(11 * minute)
    expect(await run.result()).toEqual({ error: "try 2" })
  })

  it("is not hurried by a resume", async () => {
    const run = await failing(policy())
    await run.parksUntil(epoch + minute)
    await run.engine.run(run.flow.resume(id))
    await run.parksUntil(epoch + minute)
    expect(run.tries).toHaveLength(1)
  })

  it("retries neither a defect nor a nonRetryable tag", async () => {
    expect(await (await failing(policy(), () => Effect.die("bug"))).result()).toEqual({ defect: "bug" })
    const nonRetryable = ["@smthrs/flow/InfraInterrupt"]
    const run = await failing(policy({ nonRetryable }), () => new Action.InfraInterrupt({}))
    expect(await run.result()).toMatchObject({ error: { code: "infra_interrupt" } })
  })

  it("does not retry a keyless irreversible action", async () => {
    const run = await failing({ ...policy(), tier: "irreversible" })
    expect(await run.result()).toMatchObject({ defect: { code: "irreversible_retry_requires_idempotency_key" } })
    expect(run.tries).toHaveLength(1)
  })

  it("is RetryPolicy.transient for the infra faults of an action with a key", async () => {
    const infra = (attempt) => (attempt < 3 ? new Action.InfraInterrupt({}) : Effect.void)
    expect(await (await failing({}, infra)).result()).toMatchObject({ error: { code: "infra_interrupt" } })

    const run = await failing({ idempotencyKey: "k" }, infra)
    await run.engine.until(async () => [...(await run.world.history(id)).steps.values()][0]?.attempts[0].data.retryAt)
    await run.restart(5_000)
    await run.parksUntil(epoch + 15_000)
    await run.world.advance(10_000)
    expect(await run.result()).toEqual({ value: undefined })
    expect(run.tries.map(({ at }) => at)).toEqual([0, 5_000, 15_000])
  })
})

describe("an interruptRetryPolicy", () => {
  const interrupted = async (times, options) => {
    let runs = 0
    const execute = Effect.suspend(() =>
      ++runs > times ? Effect.succeed(runs) : new Action.InfraInterrupt({ reason: runs })
    )
    const action = Action.make({
      name: "a",
      success: Schema.Number,
      execute,
      interruptRetryPolicy: Schedule.recurs(2),
      ...options
    })
    return (await launchHandler(action)).result()
  }

  it("runs the body again on an InfraInterrupt", async () => {
    expect(await interrupted(2)).toEqual({ value: 3 })
  })

  it("dies with the last interrupt once it is spent", async () => {
    const { defect } = await interrupted(3)
    expect(defect).toBeInstanceOf(Action.InfraInterruptRetriesExhausted)
    expect(defect).toMatchObject({ actionName: "a", attempts: 3, interrupt: { code: "infra_interrupt", reason: 3 } })
  })

  it("does not repeat a keyless irreversible body", async () => {
    expect(await interrupted(1, { tier: "irreversible" })).toMatchObject({
      defect: { code: "irreversible_retry_requires_idempotency_key" }
    })
  })

  it("replays the nested steps that the body had finished, rather than repeating them", async () => {
    const log = []
    let runs = 0
    const execute = Effect.andThen(
      logged(log, "pay", () => false, { tier: "irreversible" }),
      Effect.suspend(() => (++runs > 1 ? Effect.succeed("done") : new Action.InfraInterrupt({})))
    )
    const outer = { name: "outer", success: Schema.String, execute, interruptRetryPolicy: Schedule.recurs(1) }
    expect(await (await launchHandler(Action.make(outer))).result()).toEqual({ value: "done" })
    expect(log).toHaveLength(1)
  })
})
