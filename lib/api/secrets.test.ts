import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { onPostgres } from "../store/database/test-support/postgres.ts"
import { Action, Flow, Interpreter, WaitFor } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { exportPath, maskedValue } from "./client.ts"
import { asAdmin, serve } from "./test-support/serve.ts"

const secret = "hunter2-zebra"
const Secret = Schema.Redacted(Schema.String.check(Schema.isMaxLength(20)))
const Pinned = Schema.Struct({ pin: Secret })
class Refused extends Schema.TaggedError()("Refused", { pin: Secret }) {}

const Keep = Action.make("Keep", { payload: Pinned, success: Pinned })
const Refuse = Action.make("Refuse", { payload: Pinned, error: Refused })
const loose = { Any: Schema.Any, Unknown: Schema.Unknown, Json: Schema.Json, String: Schema.String }
const Takers = Object.entries(loose).map(([name, value]) =>
  Action.make(name, { payload: { value }, success: Schema.Boolean })
)

const payload = { pin: Secret, owner: Schema.String }
const flow = (name, body, more) => Flow.make(name, { payload, success: Pinned, error: Schema.Unknown, body, ...more })
const kept = (name, next, more) => flow(name, ({ pin }) => Node.bindPlanned(Keep.call({ pin }), next), more)

const Last = flow("Last", ({ pin }) => Keep.call({ pin }))
const Child = kept("Child", ({ pin }) =>
  Node.andThen(WaitFor.action.call({ name: "go" }), Last.to({ pin, owner: "child" }))
)
const flows = [
  Last,
  Child,
  kept("Parent", ({ pin }) => Child.child({ pin, owner: "parent" })),
  kept("Failing", ({ pin }) => Refuse.call({ pin }), { error: Refused }),
  kept("Parking", ({ pin }) => Refuse.call({ pin }), { error: Refused }).annotate(Flow.SuspendOnFailure, true),
  kept("LooseResult", (result) => Node.succeed(result), { success: Schema.Any }),
  kept("LooseFailure", ({ pin }) => Refuse.call({ pin })),
  ...Takers.map((Take) => kept(Take.name, ({ pin }) => Take.call({ value: pin }), { success: Schema.Boolean })),
  ...Takers.map((Take) =>
    kept(`Nested${Take.name}`, (whole) => Take.call({ value: whole }), { success: Schema.Boolean })
  )
]

const serveSecrets = async () => {
  const seen = []
  const logged = []
  const keep = ({ pin }) =>
    Effect.sync(() => seen.push(Redacted.value(pin))).pipe(
      Effect.andThen(Effect.log("Using", pin, { nested: [pin] }, new Refused({ pin }))),
      Effect.annotateLogs({ pin }),
      Effect.as({ pin })
    )
  const layers = Layer.mergeAll(
    Keep.toLayer(keep),
    Refuse.toLayer((given) => new Refused(given)),
    ...Takers.map((Take) => Take.toLayer(() => Effect.succeed(true))),
    ...flows.map((each) => Interpreter.layer(each))
  ).pipe(Layer.provide(Logger.layer([Logger.map(Logger.formatJson, (line) => logged.push(line))])))
  return { seen, logged, box: await serve({ flows: layers }) }
}

/** Every reply that says anything of any run. */
const everythingShown = async ({ api, send }) => {
  const { items } = await api.listRuns({ limit: 100 })
  const replies = [items, await api.getOverview(), await api.listFlows()]
  for (const format of ["json", "csv"])
    replies.push(await (await send(exportPath({ format }), { headers: asAdmin })).text())
  for (const { id } of items) {
    const run = await api.getRun(id)
    replies.push(
      run,
      await api.getRunValues(id),
      await api.poll(id),
      await api.getHistory(id),
      await api.getTimeline(id)
    )
    for (let round = 0; round < run.rounds; round++) {
      const graph = await api.getGraph(id, { round })
      replies.push(graph)
      for (const { id: node } of graph.nodes) replies.push(await api.getNode(id, { node, round }))
    }
  }
  return JSON.stringify(replies)
}

test("a secret, and a planned reference to one, shows nowhere and still replays", async () => {
  const { box: first, seen, logged } = await serveSecrets()
  const given = { pin: secret, owner: "payload-marker" }
  const parent = await first.run("Parent", given, "suspended")
  await first.reaches(parent.children[0].id, "suspended")

  const box = await first.restart()
  await box.api.signal(parent.children[0].id, "go", null)
  expect(await box.reaches(parent.id, "completed")).toMatchObject({
    payload: { pin: maskedValue },
    result: { pin: maskedValue }
  })
  expect(seen).toEqual([secret, secret, secret])
  expect((await box.run("Failing", given, "failed")).error).toEqual({ _tag: "Refused", pin: maskedValue })
  await box.run("Parking", given, "suspended")
  for (const { _tag } of flows.slice(5)) {
    const { id } = await box.api.startRun({ flow: _tag, payload: given })
    await box.until(
      () => box.api.getRun(id),
      (run) => run.finishedAt !== undefined
    )
  }

  const shown = await everythingShown(box)
  expect(shown).toContain(`Using ${maskedValue}`)
  expect(shown).not.toContain(secret)
  expect(logged.join()).toContain("Using")
  expect(logged.join()).not.toContain(secret)
  expect((await box.api.countRuns({ q: given.owner })).count).toBeGreaterThan(0)
  expect((await box.api.listRuns({ q: "zebra" })).items).toEqual([])
  const indexed = onPostgres
    ? box.database.$queryRaw`SELECT 1 FROM "RunSearch" WHERE trigrams @@ 'zeb'::tsquery`
    : box.database.$queryRaw`SELECT term FROM RunSearchTerm WHERE term = 'zeb'`
  expect(await indexed).toEqual([])
  const plans = JSON.stringify(await box.database.plan.findMany())
  expect([plans.includes("Keep"), plans.includes(secret), plans.includes(given.owner)]).toEqual([true, false, false])
}, 60_000)

test("the refusal of a secret that fails its schema does not repeat it", async () => {
  const { box } = await serveSecrets()
  const payload = { pin: secret.repeat(2), owner: "a" }
  const refusal = await box.api.startRun({ flow: "Last", payload }).catch((error) => error)
  const { problems } = await box.api.previewPlan("Last", { payload })
  expect([refusal.code, problems[0].path[0]]).toEqual(["payload_invalid", "pin"])
  expect(refusal.message + JSON.stringify(problems)).not.toContain(secret)
})

test("running again copies a secret on the server, and never stores the marker in its place", async () => {
  const { box, seen } = await serveSecrets()
  const { id: secretsFrom, payload: shown } = await box.run("Last", { pin: secret, owner: "a" }, "completed")
  expect((await box.api.previewPlan("Last", { payload: shown, secretsFrom })).problems).toEqual([])
  const again = await box.run("Last", { pin: maskedValue, owner: maskedValue }, "completed", { secretsFrom })
  await box.run("Last", { pin: "another", owner: "a" }, "completed", { secretsFrom })
  expect([seen, again.payload.owner]).toEqual([[secret, secret, "another"], maskedValue])

  const refusalOf = (request) =>
    box.api.startRun({ flow: "Last", payload: shown, ...request }).catch(({ code }) => code)
  expect(await refusalOf({})).toBe("secret_missing")
  expect(await refusalOf({ flow: "Child", secretsFrom })).toBe("other_flow")
  expect(await refusalOf({ secretsFrom: "nobody" })).toBe("run_not_found")
  expect((await box.api.previewPlan("Last", { payload: shown })).problems).toMatchObject([{ code: "secret_missing" }])

  // As if the field had been a secret under earlier code.
  const data = JSON.stringify({ flow: "Last", inputMasks: [["pin"], ["owner"]] })
  await box.database.entry.updateMany({ where: { seq: 0 }, data: { data } })
  expect(await refusalOf({ payload: { pin: maskedValue, owner: maskedValue }, secretsFrom })).toBe("not_secret")
})
