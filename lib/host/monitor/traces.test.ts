import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as FetchHttpClient from "effect/http/FetchHttpClient"
import * as HttpClient from "effect/http/HttpClient"
import * as Scope from "effect/Scope"
import { buffer } from "node:stream/consumers"
import { expect, onTestFinished, test } from "vitest"
import { boot } from "../../engine/test-support/steps.ts"
import { makeWorld } from "../../engine/test-support/world.ts"
import { Action, RetryPolicy, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { readSettings } from "../settings.ts"
import { upstream } from "../test-support/servers.ts"
import { makeMonitor } from "./monitor.ts"
import { startCollector } from "./test-support/collector.ts"

/** `flush` closes the exporter, as a shutdown does. */
const tracing = async (env) => {
  const scope = Scope.makeUnsafe()
  const flush = () => Effect.runPromise(Scope.close(scope, Exit.void))
  onTestFinished(flush)
  const monitor = Effect.flatMap(readSettings("flows.ts", {}, env), makeMonitor)
  return { flush, observer: (await Effect.runPromise(Scope.provide(monitor, scope))).observer }
}

test("with neither metrics nor traces, the engine has no observer", async () => {
  expect((await tracing({})).observer).toBeUndefined()
})

test("a run is one trace across a restart, with a span for each attempt and none for a replay", async () => {
  const [world, collector] = await Promise.all([makeWorld(), startCollector()])
  const { observer, flush } = await tracing({ ...collector.env, OTEL_EXPORTER_OTLP_HEADERS: "x-team=payments" })
  const retryPolicy = RetryPolicy.make({ initialMs: 60_000, factor: 1, maxMs: 60_000, maxAttempts: 2, jitterRatio: 0 })
  const code = (outcome) => (step) => {
    const nested = Action.make({ name: "nested", execute: Effect.void })
    const [first, flaky] = [step("first", {}, Effect.as(nested, 1)), step("flaky", { retryPolicy }, outcome)]
    return () => Node.andThen(first(), Node.andThen(flaky(), WaitFor.action.call({ name: "go" })))
  }
  const before = await boot(world, code(Effect.fail({ _tag: "Busy" })), { observer })
  await before.begin()
  await before.rests("run")
  await before.stop()
  await world.advance("1 minute")
  const after = await boot(world, code(Effect.succeed(1)), { observer })
  await after.until(async () => (await world.runRow("run")).waitReason === "event")
  await after.run(after.control.previewResume("run"))
  await after.signal("go")
  await after.reaches("run", "completed")
  await flush()

  const spans = collector.spans()
  const root = spans.at(-1)
  expect(spans.map(({ name, attributes }) => [name, attributes["signalbox.step.result"]])).toEqual([
    ["nested", "succeeded"],
    ["first", "succeeded"],
    ["flaky", "retrying"],
    ["flaky", "succeeded"],
    ["system/wait-for", "unfinished"],
    ["system/wait-for", "succeeded"],
    ["flow", undefined]
  ])
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1)
  expect(spans.map(({ parentSpanId }) => parentSpanId)).toEqual([
    spans[1].spanId,
    ...Array.from({ length: 5 }, () => root.spanId),
    undefined
  ])
  expect(spans[2]).toMatchObject({ status: { code: 2 }, attributes: { "error.type": "Busy" } })
  expect(root.attributes).toMatchObject({ "signalbox.run.id": "run", "signalbox.run.status": "completed" })
  expect(BigInt(root.endTimeUnixNano) - BigInt(root.startTimeUnixNano)).toBeGreaterThanOrEqual(60_000_000_000n)
  expect(collector.resource()["service.name"]).toBe("signalbox")
  expect(collector.requests[0].headers["x-team"]).toBe("payments")
})

test("a step's own spans and calls join its trace, and no input, address, log line or error message is sent", async () => {
  const [world, collector] = await Promise.all([makeWorld(), startCollector()])
  const { observer, flush } = await tracing(collector.env)
  const body = HttpClient.get(`${collector.url}/hunter2?pin=hunter2`, { headers: { "x-pin": "hunter2" } }).pipe(
    Effect.andThen(Effect.die(new TypeError("hunter2 is no card"))),
    Effect.withSpan("charge"),
    Effect.provide(FetchHttpClient.layer)
  )
  const code = (step) => {
    const pay = step("pay", {}, body)
    return () => pay("hunter2")
  }
  const engine = await boot(world, code, { observer })
  await engine.result()
  await flush()

  const [call, charge, pay, root] = collector.spans()
  expect([call.parentSpanId, charge.parentSpanId]).toEqual([charge.spanId, pay.spanId])
  expect(collector.requests[0].headers.traceparent).toBe(`00-${root.traceId}-${call.spanId}-01`)
  expect(pay.attributes["error.type"]).toBe("TypeError")
  expect(root.status.code).toBe(2)
  expect(JSON.stringify(collector.requests.at(-1).body)).not.toContain("hunter2")
})

test("sampling keeps or drops a run whole", async () => {
  const [world, collector] = await Promise.all([makeWorld(), startCollector()])
  const sampling = { OTEL_TRACES_SAMPLER: "parentbased_traceidratio", OTEL_TRACES_SAMPLER_ARG: "0.5" }
  const { observer, flush } = await tracing({ ...collector.env, ...sampling })
  const engine = await boot(world, (step) => step("only"), { observer })
  for (let run = 0; run < 16; run++) await engine.begin(`run-${run}`).then(() => engine.rests(`run-${run}`))
  await flush()
  const runsOf = (name) => collector.spans().flatMap((span) => (span.name === name ? span.traceId : []))
  expect(runsOf("flow")).toEqual(runsOf("only"))
  expect(runsOf("flow").length).toBeGreaterThan(0)
  expect(runsOf("flow").length).toBeLessThan(16)
})

test("spans go as protobuf by default, and a collector that refuses them harms no run", async () => {
  const [world, { server, url }] = await Promise.all([makeWorld(), upstream()])
  const { observer } = await tracing({ OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "1" })
  const sent = new Promise((resolve) =>
    server.on("request", async (request, response) => {
      resolve([request.headers["content-type"], await buffer(request)])
      response.writeHead(400).end()
    })
  )
  const engine = await boot(world, (step) => step("a-step"), { observer })
  expect(await engine.result()).toEqual(Exit.succeed("a-step"))
  const [type, bytes] = await sent
  expect([type, bytes.includes("a-step")]).toEqual(["application/x-protobuf", true])
})

test("a bad variable is named, and its value is not", async () => {
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:4318", OTEL_TRACES_SAMPLER: "hunter2" }
  await expect(tracing(env)).rejects.toThrow(/^OTEL_TRACES_SAMPLER has a value that OpenTelemetry does not define.$/)
})
