import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { onPostgres } from "../store/database/test-support/postgres.ts"
import { Action, Fault, Flow, Interpreter, RetryPolicy } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { serve } from "./test-support/serve.ts"

class Down extends Schema.TaggedError()("nodes/Down", { message: Schema.String, cause: Schema.Json }) {}
Fault.register("nodes/Down", "dependency")

const retryPolicy = RetryPolicy.make({ initialMs: 1, factor: 1, maxMs: 1, maxAttempts: 2 })
const Work = Action.make("Work", { payload: {}, success: Schema.Int, error: Down, retryPolicy })
const Missing = Action.make("Missing", { payload: {} })
const down = new Down({ message: "The bank is down", cause: { name: "Error", code: "ECONNRESET", message: "reset" } })

const serveFlow = async (body, work = Effect.void, options) => {
  const logged = []
  const flow = Flow.make("flow", { payload: { size: Schema.Int }, success: Schema.Unknown, error: Down, body })
  const flows = Layer.merge(
    Work.toLayer(() => Effect.as(work, 1)),
    Interpreter.layer(flow, options)
  ).pipe(Layer.provide(Logger.layer([Logger.make(({ message }) => logged.push(message))])))
  const box = await serve({ flows })
  const node = (id) => box.api.getNode(id, { node: "root.flow" })
  return { ...box, logged, node, attempts: async (id) => (await node(id)).steps[0]?.attempts ?? [] }
}

const one = () => Work.call({})

test("each attempt has its own logs, its error's causes and its fault class", async () => {
  const work = Effect.flatMap(Action.CurrentAttempt, (attempt) => Effect.logWarning("Try", { attempt })).pipe(
    Effect.annotateLogs("bank", "north"),
    Effect.andThen(down)
  )
  const box = await serveFlow(one, work)
  const { id } = await box.run("flow", { size: 1 }, "failed")
  const errorChain = [{ name: "nodes/Down", message: "The bank is down" }, down.cause]
  expect(await box.attempts(id)).toMatchObject(
    [1, 2].map((attempt) => ({
      logs: [{ level: "Warn", message: `Try {"attempt":${attempt}} bank=north` }],
      errorChain,
      faultClass: "dependency"
    }))
  )
  expect(box.logged).toEqual([1, 2].map((attempt) => ["Try", { attempt }]))
  expect((await box.node(id)).declaredAt).toEqual({ path: "lib/api/nodes.test.ts", line: expect.any(Number) })
})

test.each([
  ["short", 200],
  ["x".repeat(10_000), 15]
])("logs show while the step runs, and stop at their bound with a count of the rest (%#)", async (line, kept) => {
  const gate = Latch.makeUnsafe()
  const log = (count) => Effect.replicateEffect(Effect.log(line), count)
  const box = await serveFlow(one, log(300).pipe(Effect.andThen(gate.await), Effect.andThen(log(700)), Effect.asVoid))
  const { id } = await box.api.startRun({ flow: "flow", payload: { size: 1 } })
  const [running] = await box.until(
    () => box.attempts(id).catch(() => []),
    ([attempt]) => attempt?.droppedLogs > 0
  )
  expect([running.state, running.logs.length]).toEqual(["running", kept])
  gate.openUnsafe()
  await box.reaches(id, "completed")
  const [{ logs, droppedLogs }] = await box.attempts(id)
  expect([logs.length, droppedLogs, box.logged.length]).toEqual([kept, 1_000 - kept, 1_000])
})

test("a step that logs nothing writes no log", async () => {
  const box = await serveFlow(one)
  await box.run("flow", { size: 1 }, "completed")
  expect(await box.database.entry.count({ where: { kind: "log" } })).toBe(0)
})

test("the failure of a run is the node that ended it, and not one that was recovered from", async () => {
  const recovered = () => Node.catch(one(), { onFailure: () => Node.succeed(1) })
  const box = await serveFlow(() => Node.andThen(recovered(), Node.all({ fine: recovered(), "last.one": one() })), down)
  const { id, failure } = await box.run("flow", { size: 1 }, "failed")
  expect(failure).toEqual({ round: 0, node: expect.stringMatching(/last\.one$/), action: "Work" })

  const whole = await box.api.getGraph(id)
  const [first, again] = [await box.api.loadGraph(id), await box.api.loadGraph(id)]
  expect([first, again]).toEqual([whole, whole])
  expect(again.edges).toBe(first.edges)
})

const wide = ({ size }) => {
  if (size < 0) throw new RangeError("No such size")
  return Node.all(
    Object.fromEntries(Array.from({ length: size }, (_, at) => [at, at === 3 ? Missing.call({}) : one()]))
  )
}

test("a preview is the graph that this payload's run then has, and dispatches and writes nothing", async () => {
  const box = await serveFlow(wide, Effect.log("dispatched"))
  const changes = async () =>
    onPostgres
      ? [await box.database.run.count(), await box.database.plan.count()]
      : box.database.$queryRaw`SELECT total_changes()`
  await box.api.getOverview()
  const before = await changes()
  const { problems, ...preview } = await box.api.previewPlan("flow", { payload: { size: 2 } })
  expect([problems, box.logged, await changes()]).toEqual([[], [], before])

  const graph = await box.api.getGraph((await box.run("flow", { size: 2 }, "completed")).id)
  expect(preview).toEqual({ ...graph, nodes: graph.nodes.map((node) => ({ ...node, state: "pending" })) })
})

test("a preview reports a bad payload, a body that throws, a missing implementation and a diagnostic", async () => {
  const box = await serveFlow(wide)
  const problemsOf = async ({ api }, payload) => (await api.previewPlan("flow", { payload })).problems
  expect(
    (await problemsOf(box, { size: "2", more: 1 })).map(({ source, path }) => `${source} ${path}`).toSorted()
  ).toEqual(["payload more", "payload size"])
  expect(await problemsOf(box, { size: -1 })).toMatchObject([{ source: "build", message: "No such size" }])
  expect(await problemsOf(box, { size: 4 })).toMatchObject([
    { source: "implementation", code: "unresolved_action", node: "root.flow.all.3" }
  ])
  await expect(box.api.previewPlan("other", { payload: {} })).rejects.toMatchObject({ status: 404 })

  const strict = await serveFlow(one, Effect.void, { callbackIdentity: "stable" })
  expect(await problemsOf(strict, { size: 1 })).toMatchObject([{ severity: "error", code: "unstable_callback" }])
})
