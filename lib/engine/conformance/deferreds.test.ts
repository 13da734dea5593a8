import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, DurableClock, DurableDeferred, Interpreter, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { epoch } from "../test-support/world.ts"
import { flowOf, id, launch, launchHandler, resultOf, signalled, stage, step } from "./test-support/stage.ts"

const hour = 3_600_000
const Reply = DurableDeferred.make("reply", { success: Schema.Date, error: Schema.String })
const tokenOf = (deferred, executionId = id) =>
  DurableDeferred.tokenFromExecutionId(deferred, { flow: flowOf(step("unused")), executionId })
const token = tokenOf(Reply)
const awaiting = Effect.map(DurableDeferred.await(Reply), (date) => date.getTime())
const go = DurableDeferred.await(WaitFor.deferred("go"))

describe("a durable deferred", () => {
  it.each([
    ["succeed", DurableDeferred.succeed(Reply, { token, value: new Date(5) }), { value: 5 }],
    ["fail", DurableDeferred.fail(Reply, { token, error: "no" }), { error: "no" }],
    ["failCause", DurableDeferred.failCause(Reply, { token, cause: Cause.die("bug") }), { defect: "bug" }],
    ["done", DurableDeferred.done(Reply, { token, exit: Exit.succeed(new Date(6)) }), { value: 6 }]
  ])("is completed by %s after a restart, and keeps that first exit", async (_, complete, outcome) => {
    const run = await launchHandler(Effect.andThen(go, awaiting))
    await run.rests()
    await run.restart()
    await run.engine.run(Effect.andThen(complete, DurableDeferred.succeed(Reply, { token, value: new Date(9) })))
    await run.signal("go")
    expect(await run.result()).toEqual(outcome)
  })

  it("wakes the run that is parked on it, by the token that the run made", async () => {
    let own
    const run = await launchHandler(
      Effect.andThen(
        Effect.map(DurableDeferred.token(Reply), (made) => (own = made)),
        awaiting
      )
    )
    expect(await run.rests()).toMatchObject({ waitReason: "event" })
    await run.engine.run(DurableDeferred.succeed(Reply, { token: own, value: new Date(1) }))
    expect(await run.result()).toEqual({ value: 1 })
  })

  it("keeps a completion that is addressed by payload before the run exists", async () => {
    const Keyed = flowOf(signalled("go"), "keyed", { idempotencyKey: () => "k" })
    const { engine } = await stage(Interpreter.layer(Keyed))
    const early = await engine.run(
      DurableDeferred.tokenFromPayload(WaitFor.deferred("go"), { flow: Keyed, payload: {} })
    )
    await engine.run(DurableDeferred.succeed(WaitFor.deferred("go"), { token: early, value: "early" }))
    expect(await engine.run(Keyed.execute({}))).toBe("early")
  })

  it.each([
    ["malformed_token", "not a token"],
    ["malformed_token", btoa('["a","b"]')],
    ["deferred_mismatch", tokenOf(WaitFor.deferred("other"))]
  ])("refuses with %s", async (code, bad) => {
    const { outcome } = await stage()
    expect(await outcome(DurableDeferred.fail(Reply, { token: bad, error: "" }))).toMatchObject({
      error: { _tag: "@smthrs/flow/DurableDeferred/TokenInvalid", code }
    })
  })

  it("has a deferred of its own for each attempt", async () => {
    const named = Effect.provideService(Reply.withActionAttempt, Action.CurrentAttempt, 3)
    expect(await Effect.runPromise(named)).toMatchObject({ name: "reply/3", successSchema: Schema.Date })
  })
})

describe("into", () => {
  const handled = async (handler) => (await launchHandler(handler)).result()

  it("records a success for a sibling that is already waiting", async () => {
    const filling = Effect.andThen(Action.make({ name: "work", execute: Effect.void }), Effect.succeed(new Date(3)))
    const both = Effect.all([awaiting, Effect.as(DurableDeferred.into(filling, Reply), 0)], { concurrency: 2 })
    expect(await handled(both)).toEqual({ value: [3, 0] })
  })

  it("records only the failure of a mixed cause", async () => {
    const mixed = Effect.failCause(Cause.combine(Cause.interrupt(), Cause.fail("no"))).pipe(DurableDeferred.into(Reply))
    const read = Effect.map(Effect.exit(awaiting), ({ cause }) => cause.reasons.map(({ _tag }) => _tag))
    expect(await handled(Effect.andThen(Effect.exit(mixed), read))).toEqual({ value: ["Fail"] })
  })

  it("records nothing while its effect is suspended, and shows that effect's wait", async () => {
    const napping = Effect.as(DurableClock.sleep({ name: "nap", duration: hour }), new Date(4))
    const run = await launchHandler(Effect.andThen(DurableDeferred.into(napping, Reply), awaiting))
    expect(await run.rests()).toMatchObject({ waitReason: "timer", wakeAt: epoch + hour })
    await run.restart(hour)
    expect(await run.result()).toEqual({ value: 4 })
  })
})

describe("DurableDeferred.raceAll", () => {
  const race = (...effects) =>
    DurableDeferred.raceAll({ name: "r", success: Schema.String, error: Schema.String, effects })
  const timer = Effect.as(DurableClock.sleep({ name: "limit", duration: hour }), "timer")
  const signal = Effect.as(go, "signal")

  it("parks on all its members, and closes the waits of the losers", async () => {
    const run = await launchHandler(Effect.tap(race(timer, signal), awaiting))
    await run.rests()
    expect(await run.world.waits(id)).toHaveLength(2)
    await run.signal("go")
    await run.rests()
    expect(await run.world.waits(id)).toMatchObject([{ name: "reply" }])
    await run.restart(2 * hour)
    await run.engine.run(DurableDeferred.succeed(Reply, { token, value: new Date(0) }))
    expect(await run.result()).toEqual({ value: "signal" })
  })

  it("lets a timer win against an effect that is still running", async () => {
    const run = await launchHandler(race(Effect.never, timer))
    await run.waitsWhen((waits) => waits.length === 1)
    await run.world.advance(hour)
    expect(await run.result()).toEqual({ value: "timer" })
  })

  it("ranks the members of a race by when their waits ended", async () => {
    const run = await launchHandler(race(signal, timer))
    await run.rests()
    await run.restart(2 * hour, () => run.signal("go"))
    expect(await run.result()).toEqual({ value: "timer" })
  })

  it("gives a result that is already recorded under its name, and starts no member", async () => {
    const recorded = DurableDeferred.into(
      Effect.succeed("before"),
      DurableDeferred.make("raceAll/r", { success: Schema.String })
    )
    const run = await launchHandler(Effect.andThen(recorded, race(Effect.die("started"))))
    expect(await run.result()).toEqual({ value: "before" })
  })
})

describe("WaitFor", () => {
  it("parks under event, with the token that completes it", async () => {
    const run = await launch(signalled("go"))
    await run.rests()
    const deferred = WaitFor.deferred("go")
    expect(await run.world.waits(id)).toMatchObject([{ reason: "event", detail: { token: tokenOf(deferred) } }])
    await run.engine.run(DurableDeferred.succeed(deferred, { token: tokenOf(deferred), value: { ok: [1] } }))
    expect(await run.result()).toEqual({ value: { ok: [1] } })
  })

  it("waits by token, and keeps a signal that came before it was reached", async () => {
    const run = await launch(
      Node.andThen(step("slow"), WaitFor.action.call({ token: tokenOf(WaitFor.deferred("go")) }))
    )
    await run.signal("go", "early")
    await run.restart()
    run.release("slow")
    expect(await run.result()).toEqual({ value: "early" })
  })

  it.each([
    ["missing_target", {}],
    ["ambiguous_target", { name: "go", token }],
    ["malformed_token", { token: "?" }],
    ["foreign_execution", { token: tokenOf(Reply, "another") }],
    [
      "foreign_execution",
      { token: DurableDeferred.tokenFromExecutionId(Reply, { flow: { _tag: "other" }, executionId: id }) }
    ]
  ])("fails with %s", async (code, payload) => {
    expect(await resultOf(WaitFor.action.call(payload))).toMatchObject({
      error: { _tag: "@smthrs/flow/WaitForRequestInvalid", code }
    })
  })
})
