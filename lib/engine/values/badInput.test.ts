import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Flow, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { Engine } from "../index.ts"
import { flowOf, makeSteps } from "../test-support/steps.ts"
import { makeWorld, operator } from "../test-support/world.ts"

const errorOf = (exit) => (Exit.isFailure(exit) ? Cause.squash(exit.cause) : undefined)
const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], null)
const Echo = Flow.make("echo", {
  payload: { value: Schema.Json },
  success: Schema.Json,
  body: ({ value }) => Node.succeed(value)
})

/** Runs a step beside a sound run, so that both share their commits, and replays it after a restart. */
const outcomeOf = async (body, policies = {}) => {
  const world = await makeWorld()
  const steps = makeSteps()
  const [odd, sound] = [steps.step("odd", policies, body), steps.step("sound")]
  const flow = flowOf(() =>
    Node.bindPlanned(odd(), (value) => Node.andThen(WaitFor.action.call({ name: "go" }), Node.succeed(value)))
  )
  const bystander = flowOf(() => sound(), "bystander")
  const first = await world.start(steps.layer(flow, bystander))
  const both = [flow.execute({}, { executionId: "run", discard: true }), bystander.execute({})]
  expect((await first.run(Effect.all(both, { concurrency: 2 })))[1]).toBe("sound")
  const { status } = await first.rests("run")
  expect(first.control.health()).toEqual({ ok: true })
  await first.stop()
  const second = await world.start(steps.layer(flow))
  if (status === "suspended") await second.run(second.control.signal("run", "go", null, operator))
  return second.exit(flow.execute({}, { executionId: "run" }))
}

describe("a step's odd result", () => {
  it.each([
    ["a NUL", "a\u0000b"],
    ["half a surrogate pair", "\ud800"],
    ["a key named __proto__", JSON.parse('{"__proto__":{"polluted":true}}')],
    ["text that looks like SQL and JSON", `'); DROP TABLE "Run"; -- ?1 \\u0000 {"_tag":"Failure"}`],
    ["nearly 8 MiB", "é".repeat(Engine.maxValueBytes / 2 - 1)]
  ])("comes back exactly if it is %s", async (_, value) => {
    const exit = await outcomeOf(Effect.succeed(value), { success: Schema.Json })
    expect(JSON.stringify(exit.value)).toBe(JSON.stringify(value))
    expect({}.polluted).toBeUndefined()
  })

  const cyclic = {}
  cyclic.self = cyclic

  it.each([
    ["does not fit its schema", Effect.succeed("text"), Schema.Int, /result of the action "odd" does not fit/],
    [
      "is over 8 MiB",
      Effect.succeed("x".repeat(Engine.maxValueBytes)),
      Schema.String,
      /8388610 bytes.*limit is 8388608/
    ],
    ["holds a bigint", Effect.succeed({ n: 1n }), Schema.Any, /action "odd".*BigInt/],
    ["holds a Map", Effect.succeed([new Map([[1, 2]])]), Schema.Any, /action "odd" holds a Map/],
    ["holds a Date", Effect.succeed({ at: new Date(0) }), Schema.Unknown, /action "odd" holds a Date/],
    ["holds NaN", Effect.succeed({ n: Number.NaN }), Schema.Any, /action "odd" holds NaN/],
    ["holds itself", Effect.succeed(cyclic), Schema.Any, /action "odd".*circular/],
    ["is nested beyond the bound", Effect.succeed(nested(1_001)), Schema.Any, /action "odd".*1000 levels/],
    ["is nested beyond the stack", Effect.succeed(nested(100_000)), Schema.Any, /action "odd".*1000 levels/]
  ])("fails the step, and names the cause, if it %s", async (_, body, success, message) => {
    expect(errorOf(await outcomeOf(body, { success })).message).toMatch(message)
  })

  it("may be nothing where its schema is Unknown", async () => {
    expect(await outcomeOf(Effect.void, { success: Schema.Unknown })).toEqual(Exit.succeed(null))
  })

  it("fails the step with its defect, whatever that holds", async () => {
    class Client {
      token = "secret"
    }
    const defect = Object.assign(new RangeError("Too\u0000far"), {
      cyclic,
      big: 1n,
      client: new Client(),
      text: "x".repeat(1e7)
    })
    const error = errorOf(await outcomeOf(Effect.die(defect)))
    expect(error).toBeInstanceOf(RangeError)
    expect(error).toMatchObject({ message: "Too\u0000far", big: "1", client: "[Client]" })
    expect(error.text.length).toBeLessThan(20_000)
  })
})

describe("the limits", () => {
  const refusalOf = async (command) => {
    const world = await makeWorld()
    const engine = await world.start(makeSteps().layer(Echo))
    const refusal = await engine.run(Effect.flip(command(engine.control)))
    expect(await world.client.run.count()).toBe(0)
    return refusal
  }
  const start = (request) => (control) => control.start({ flow: "echo", payload: { value: 1 }, ...request }, operator)
  const huge = "x".repeat(Engine.maxValueBytes)

  it.each([
    ["a payload over 8 MiB", start({ payload: { value: huge } }), "too_large", /limit is 8388608/],
    ["a payload that is too deep", start({ payload: { value: nested(1_000) } }), "too_large", /1000 levels/],
    ["a signal over 8 MiB", (control) => control.signal("run", "go", huge, operator), "too_large", /limit is 8388608/],
    ["a long id", start({ id: "x".repeat(257) }), "invalid", /257 characters, and the limit is 256/],
    ["a long key", start({ key: "x".repeat(257) }), "invalid", /limit is 256/],
    ["an empty id", start({ id: "" }), "invalid", /empty/],
    ["an id with a NUL", start({ id: "a\u0000b" }), "invalid", /control character/],
    ["an id with half a surrogate pair", start({ id: "\ud800" }), "invalid", /surrogate/],
    ["an id that is a round's", start({ id: "round:1:a" }), "invalid", /rounds/],
    ["a long signal name", (control) => control.signal("run", "x".repeat(2_049), 1, operator), "invalid", /2048 bytes/],
    ["a misspelt field", start({ payload: { value: 1, valeu: 2 } }), "invalid", /valeu/]
  ])("refuse %s, and store nothing", async (_, command, kind, message) => {
    expect(await refusalOf(command)).toMatchObject({ kind, message: expect.stringMatching(message) })
  })

  it("keep an id that cannot be stored from reaching the run whose id it begins with", async () => {
    const flow = flowOf(() => WaitFor.action.call({ name: "go" }))
    const engine = await (await makeWorld()).start(makeSteps().layer(flow))
    await engine.run(flow.execute({}, { executionId: "a", discard: true }))
    await engine.run(flow.interrupt("a\u0000b"))
    expect(await engine.run(Effect.flip(flow.poll("a\u0000b")))).toMatchObject({ code: "execution_not_found" })
    expect((await engine.rests("a")).status).toBe("suspended")
  })

  it("admit an id of 256 characters and a payload 1,000 levels deep", async () => {
    const engine = await (await makeWorld()).start(makeSteps().layer(Echo))
    const value = nested(999)
    expect(await engine.run(Echo.execute({ value }, { executionId: "é".repeat(256) }))).toEqual(value)
  })

  it.each([
    ["graph_too_large", (step) => Node.all(Object.fromEntries(Array.from({ length: 100_000 }, (_, n) => [n, step()])))],
    ["graph_too_deep", (step) => Array.from({ length: 1_001 }).reduce((plan) => Node.andThen(plan, step()), step())],
    ["payload_too_deep", (step) => step(nested(1_001))]
  ])("fail a run with %s before any step runs", async (code, plan) => {
    const steps = makeSteps()
    const step = steps.step("step")
    const flow = flowOf(() => plan(step))
    const engine = await (await makeWorld()).start(steps.layer(flow))
    expect(errorOf(await engine.exit(flow.execute({})))).toMatchObject({ code })
    expect(steps.calls).toEqual([])
  })

  it.each([
    ["a step's payload over 8 MiB", (step) => step("x".repeat(Engine.maxValueBytes)), /payload of the action "step"/],
    ["a signal name with a NUL", () => WaitFor.action.call({ name: "a\u0000b" }), /control character/],
    ["a reason that is too long", () => Flow.park("x".repeat(300)), /reason of a wait/]
  ])("fail a run that has %s", async (_, plan, message) => {
    const steps = makeSteps()
    const step = steps.step("step")
    const flow = flowOf(() => plan(step))
    const engine = await (await makeWorld()).start(steps.layer(flow))
    expect(errorOf(await engine.exit(flow.execute({})))).toMatchObject({
      _tag: "signalbox/LimitExceeded",
      message: expect.stringMatching(message)
    })
  })
})
