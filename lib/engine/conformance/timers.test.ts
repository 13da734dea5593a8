import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { DurableClock, DurableDeferred, Flow, FlowRuntime, Graph, Poll, Sleep, Stall } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { epoch } from "../test-support/world.ts"
import { id, launch, launchHandler, resultOf, sleep, step } from "./test-support/stage.ts"

const minute = 60_000
const woken = (node) => Node.andThen(node, Node.succeed("awake"))

describe("Sleep", () => {
  it("fixes its deadline when first reached, and makes two equal sleeps two waits", async () => {
    const run = await launch(woken(Node.andThen(sleep(minute), sleep(minute))))
    expect(await run.rests()).toMatchObject({ waitReason: "timer", wakeAt: epoch + minute })
    await run.restart(minute / 2)
    await run.engine.run(run.flow.resume(id))
    await run.parksUntil(epoch + minute)
    await run.world.advance(minute / 2)
    await run.parksUntil(epoch + 2 * minute)
    await run.world.advance(minute)
    expect(await run.result()).toEqual({ value: "awake" })
  })

  it("waits until an epoch time, and takes a fraction of a millisecond", async () => {
    const run = await launch(
      woken(Node.all({ a: Sleep.action.call({ until: epoch + minute }), b: sleep(minute + 0.5) }))
    )
    await run.parksUntil(epoch + minute)
    await run.world.advance(minute + 1)
    expect(await run.result()).toEqual({ value: "awake" })
  })

  it.each([{ millis: 0 }, { until: epoch }, { until: -1 }, { until: -1e300 }])(
    "settles at once on %j",
    async (payload) => {
      expect(await resultOf(woken(Sleep.action.call(payload)))).toEqual({ value: "awake" })
    }
  )

  it.each([
    ["missing_deadline", {}],
    ["ambiguous_deadline", { millis: 1, until: 1 }],
    ["invalid_deadline", { millis: -1 }],
    ["invalid_deadline", { millis: Number.NaN }],
    ["invalid_deadline", { millis: Number.MAX_SAFE_INTEGER }],
    ["invalid_deadline", { until: Infinity }],
    ["invalid_deadline", { until: -Infinity }]
  ])("fails with %s on %o", async (code, payload) => {
    expect(await resultOf(Sleep.action.call(payload))).toMatchObject({
      error: { _tag: "@smthrs/flow/SleepRequestInvalid", code }
    })
  })
})

describe("DurableClock", () => {
  const napping = (options) => launchHandler(Effect.as(DurableClock.sleep({ name: "nap", ...options }), "awake"))

  it("sleeps in memory up to the threshold", async () => {
    const run = await napping({ duration: "60 seconds" })
    await run.engine.until(async () => (await run.world.history(id)).steps.size)
    expect(await run.world.runRow(id)).toMatchObject({ status: "running" })
    await run.world.advance(minute)
    expect(await run.result()).toEqual({ value: "awake" })
  })

  it.each([{ duration: minute + 1 }, { duration: 5, inMemoryThreshold: 0 }])(
    "parks on %j, and keeps its due time",
    async (options) => {
      const run = await napping(options)
      await run.parksUntil(epoch + options.duration)
      await run.restart(options.duration - 1)
      await run.engine.run(run.flow.resume(id))
      await run.parksUntil(epoch + options.duration)
      await run.world.advance(1)
      expect(await run.result()).toEqual({ value: "awake" })
    }
  )

  it("parks under the reason that its caller declared", async () => {
    const napping = DurableClock.sleep({ name: "nap", duration: "1 hour" })
    const run = await launchHandler(Effect.andThen(FlowRuntime.annotateWaiting({ reason: "quota" }), napping))
    expect(await run.rests()).toMatchObject({ waitReason: "quota", wakeAt: epoch + 60 * minute })
  })

  it("completes the deferred of a clock that is scheduled by hand", async () => {
    const clock = DurableClock.make({ name: "own", duration: "1 minute" })
    const run = await launchHandler(
      Effect.gen(function* () {
        const { flow, executionId } = yield* FlowRuntime.FlowInstance
        yield* (yield* FlowRuntime.FlowRuntime).scheduleClock(flow, { executionId, clock })
        return yield* Effect.as(DurableDeferred.await(clock.deferred), Duration.toMillis(clock.duration))
      })
    )
    expect(await run.rests()).toMatchObject({ waitReason: "timer", wakeAt: epoch + minute })
    await run.restart(minute)
    expect(await run.result()).toEqual({ value: minute })
  })

  it.each([-1, "-1 second", Infinity, Number.NaN, "soon", 2 ** 53])("refuses the duration %s", (duration) => {
    expect(() => DurableClock.make({ name: "a", duration })).toThrow(RangeError)
    expect(() => DurableClock.sleep({ name: "a", duration })).toThrow(RangeError)
    expect(() => DurableClock.sleep({ name: "a", duration: 1, inMemoryThreshold: duration })).toThrow(RangeError)
  })

  it("dies rather than arm a clock that no store could hold", async () => {
    expect(await (await napping({ duration: Number.MAX_SAFE_INTEGER })).result()).toMatchObject({
      defect: { name: "RangeError" }
    })
  })
})

describe("Poll", () => {
  const poll = (options) =>
    Poll.make("poll", {
      input: { readyAt: Schema.Number },
      result: Schema.Number,
      check: ({ readyAt, attempt }) => step(`check ${attempt}`, { satisfied: attempt >= readyAt, output: attempt }),
      intervalMs: minute,
      maxAttempts: 3,
      ...options
    })

  it("makes each attempt a round and each wait a durable timer", async () => {
    const run = await launch(poll({ backoff: "linear" }), { readyAt: 3 })
    await run.parksUntil(epoch + minute)
    await run.restart(minute)
    await run.parksUntil(epoch + 3 * minute)
    await run.restart(2 * minute)
    expect(await run.result()).toEqual({ value: 3 })
    expect(run.calls).toEqual(["check 1", "check 2", "check 3"])
  })

  it("fails after its last attempt without sleeping again", async () => {
    const run = await launch(poll({ maxAttempts: 2 }), { readyAt: 9 })
    await run.parksUntil(epoch + minute)
    await run.world.advance(minute)
    const { error } = await run.result()
    expect(error).toBeInstanceOf(Poll.PollExhausted)
    expect(error).toMatchObject({ code: "poll_exhausted", poll: "poll", attempts: 2 })
  })

  it("gives the last output under return-last, as a child too", async () => {
    const plan = poll({ intervalMs: 0, onTimeout: "return-last" }).child({ readyAt: 9 })
    expect(await resultOf(plan)).toEqual({ value: 3 })
  })

  it("fails with the sleep's error on an attempt that makes no wait", async () => {
    expect(await resultOf(poll({ backoff: "linear" }), { readyAt: 9, attempt: -1 })).toMatchObject({
      error: { code: "invalid_deadline" }
    })
  })

  it("builds under stable callback identity", () => {
    expect(Graph.build(poll(), { readyAt: 1 }, { callbackIdentity: "stable" }).diagnostics).toEqual([])
  })

  it("grows its wait by the backoff", () => {
    const delays = ["fixed", "linear", "exponential"].map((backoff) =>
      Poll.delayMillis({ intervalMs: 10, backoff, attempt: 4 })
    )
    expect(delays).toEqual([10, 40, 80])
  })

  it.each([
    [{ input: { attempt: Schema.Number } }, TypeError],
    [{ intervalMs: -1 }, RangeError],
    [{ intervalMs: Number.NaN }, RangeError],
    [{ maxAttempts: 0 }, RangeError],
    [{ maxAttempts: 1.5 }, RangeError],
    [{ backoff: "exponential", maxAttempts: 60 }, RangeError]
  ])("refuses the options of case %#", (options, error) => {
    expect(() => poll(options)).toThrow(error)
  })
})

describe("Stall", () => {
  it("carries its state from round to round in a payload", async () => {
    const policy = Stall.policy({ rounds: 3 })
    const Loop = Flow.make("loop", {
      payload: { state: Stall.State },
      success: Stall.Stalled,
      body: ({ state }) =>
        Node.branch(
          Node.map(step("same"), (output) => Stall.observe(policy, state, { output })),
          {
            if: ({ stalled }) => stalled !== undefined,
            then: ({ stalled }) => Flow.done(stalled),
            else: (observed) => Loop.to({ state: observed.state })
          }
        )
    })
    const run = await launch(Loop, { state: Stall.initial })
    expect(await run.result()).toEqual({ value: { _tag: "Stalled", signal: "output", rounds: 3, on: "stop" } })
    expect(run.calls).toHaveLength(3)
  })
})
