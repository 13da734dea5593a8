import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import { TestClock } from "effect/testing"
import { expect, it, vi } from "vitest"
import * as Fault from "./Fault.ts"

Fault.register("test/Net", "infra")
Fault.register("test/Card", { declined: "user", busy: "wait" } satisfies Fault.Rows<"declined" | "busy">)
Fault.register("test/Http", { gateway: "dependency" }, "reason")

it.each([
  [{ _tag: "test/Net" }, "infra", "test/Net"],
  [{ _tag: "test/Net", code: "reset" }, "infra", "test/Net/reset"],
  [{ _tag: "test/Card", code: "busy" }, "wait", "test/Card/busy"],
  [{ _tag: "test/Card", code: "constructor" }, "bug", "test/Card/constructor"],
  [{ _tag: "test/Http", reason: "gateway" }, "dependency", "test/Http/gateway"],
  [{ _tag: "Other" }, "bug", "unregistered"],
  [null, "bug", "unregistered"]
])("classifies %j as %s", (error, faultClass, tag) => {
  expect(Fault.of(error)).toEqual({ class: faultClass, tag })
})

it.each([
  ["InfraInterrupt", undefined, "infra"],
  ["InfraInterruptRetriesExhausted", undefined, "infra"],
  ["HumanTaskFailed", "rejected", "user"],
  ["HumanTaskFailed", "timeout", "factory"],
  ["HumanTaskFailed", "request_invalid", "bug"],
  ["HumanAnswerInvalid", undefined, "user"],
  ["PollExhausted", undefined, "dependency"],
  ["RetryPolicyExpired", undefined, "dependency"],
  ["RetryAttemptsExhausted", undefined, "dependency"],
  ["DeadlineExceeded", undefined, "policy"],
  ["MaxRoundsExceeded", undefined, "policy"],
  ["InterpreterError", undefined, "bug"]
])("knows %s (%s) as %s", (name, code, faultClass) => {
  const fault = Fault.of({ _tag: `@smthrs/flow/${name}`, code })
  expect(fault).toEqual({ class: faultClass, tag: expect.stringContaining(name) })
})

it("answers with the innermost registered cause, up to fifteen links down", () => {
  const wrap = (links: number): unknown =>
    links === 0
      ? { _tag: "test/Net", cause: new Error("x") }
      : { _tag: "test/Card", code: "busy", cause: wrap(links - 1) }
  expect([15, 16].map((links) => Fault.of(wrap(links)).class)).toEqual(["infra", "wait"])
})

it("takes the same rows again, and refuses different ones or an unknown class", () => {
  Fault.register("test/Card", { busy: "wait", declined: "user" })
  expect(() => Fault.register("test/Card", "user")).toThrow(/different rows/)
  expect(() => Fault.register("test/Http", { gateway: "dependency" })).toThrow(/different rows/)
  expect(() => Fault.register("test/New", "oops" as never)).toThrow(TypeError)
})

it("shares one registry between copies of the module", async () => {
  vi.resetModules()
  const copy = await import("./Fault.ts")
  expect(copy.of).not.toBe(Fault.of)
  expect(copy.registered().has("test/Card")).toBe(true)
})

const fresh = { attempt: 1, seatsLeft: 0, parksLeft: 0, replans: 0, veryHard: false }

it.each([
  ["wait", { seatsLeft: 1, parksLeft: 1 }, "backup"],
  ["wait", { parksLeft: 1 }, "park"],
  ["wait", {}, "stop"],
  ["dependency", { seatsLeft: 1 }, "backup"],
  ["dependency", { attempt: 2 }, "retry"],
  ["dependency", { attempt: 3 }, "stop"],
  ["infra", { attempt: 2, seatsLeft: 1 }, "retry"],
  ["infra", { attempt: 3 }, "park"],
  ["factory", { replans: 1 }, "replan"],
  ["factory", { replans: 2 }, "very_hard"],
  ["factory", { replans: 2, veryHard: true }, "help"],
  ["user", {}, "help"],
  ["policy", {}, "stop"],
  ["bug", {}, "stop"]
] as const)("responds to %s at %j with %s", (faultClass, state, response) => {
  expect(Fault.respond({ class: faultClass, tag: "t" }, { ...fresh, ...state })).toBe(response)
})

it("closes a declined request", () => {
  expect(Fault.respond({ class: "user", tag: "coding/Error/declined" }, fresh)).toBe("close")
})

const retried = (outcome: (attempt: number) => Effect.Effect<unknown, unknown>) =>
  Effect.gen(function* () {
    const times: Array<number> = []
    const attempt = Effect.flatMap(Clock.currentTimeMillis, (now) => outcome(times.push(now)))
    const fiber = yield* Effect.forkChild(Fault.retryTransient(attempt))
    yield* TestClock.adjust("3 hours")
    return { times, exit: yield* Fiber.await(fiber) }
  }).pipe(Effect.provide(TestClock.layer()), Effect.runPromise)

const down = { _tag: "test/Net" }

it("retries an infrastructure fault at doubling delays until it passes", async () => {
  const { times, exit } = await retried((attempt) => (attempt < 4 ? Effect.fail(down) : Effect.succeed("up")))
  expect([times, exit]).toEqual([[0, 5_000, 15_000, 35_000], Exit.succeed("up")])
})

it("gives up after two hours with the last failure", async () => {
  const { times, exit } = await retried(() => Effect.fail(down))
  expect([times.at(-1), exit]).toEqual([7_200_000, Exit.fail(down)])
})

it("retries no other failure, no defect and no interrupt", async () => {
  for (const outcome of [Effect.fail({ _tag: "test/Card", code: "busy" }), Effect.die(down), Effect.interrupt]) {
    expect((await retried(() => outcome)).times).toEqual([0])
  }
})
