import * as Console from "effect/Console"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import * as Tracer from "effect/Tracer"
import * as Layer from "effect/Layer"
import { expect, test } from "vitest"
import { flowOf, makeSteps } from "../../engine/test-support/steps.ts"
import { makeWorld } from "../../engine/test-support/world.ts"
import { complain, logServices, say, sayLastWords } from "./logs.ts"
import { tracingWith } from "./spans.ts"

test("a step's line is one JSON object that names its run and its span, and masks its secrets", async () => {
  const lines = []
  const services = Context.add(logServices("json"), Console.Console, { ...console, warn: (line) => lines.push(line) })
  const steps = makeSteps()
  const logged = Effect.logWarning("two\nlines", { pin: Redacted.make("hunter2"), big: 1n })
  const flow = flowOf(steps.step("pay", {}, Effect.as(Effect.annotateLogs(logged, "key", Redacted.make("hunter2")), 1)))
  const layer = Layer.provide(steps.layer(flow), Layer.succeedContext(services))
  const engine = await (await makeWorld()).start(layer, { observer: tracingWith(Tracer.nativeTracer) })
  await engine.run(flow.execute({}, { executionId: "run" }))

  expect(lines).toHaveLength(1)
  expect(lines[0]).not.toMatch(/\n|hunter2/)
  expect(JSON.parse(lines[0])).toMatchObject({
    level: "WARN",
    message: ["two\nlines", { pin: "<redacted>" }],
    runId: "run",
    flow: "flow",
    action: "pay",
    attempt: 1,
    traceId: expect.stringMatching(/^[0-9a-f]{32}$/)
  })
})

test("what the host says keeps its lines, and a terminal obeys nothing else in it", () => {
  const lines = []
  const keep = (line) => lines.push(line)
  const run = Effect.runSyncWith(Context.make(Console.Console, { ...console, log: keep, error: keep }))
  for (const speak of [say, complain, sayLastWords]) run(speak("Failed:\r\n  \u001b[2J\u202ename"))
  expect(lines).toEqual(Array.from({ length: 3 }, () => "Failed:\n  \\u001b[2J\\u202ename"))
})
