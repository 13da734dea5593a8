import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import { expect, test, vi } from "vitest"
import { boot } from "../../engine/test-support/steps.ts"
import { makeWorld, operator } from "../../engine/test-support/world.ts"
import { Action, Flow, HumanTask } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { Database } from "../../store/database/Database.ts"
import { makeCounters, mostNames } from "./counters.ts"
import { makeProbes } from "./probes.ts"

const start = async (code, token = "scraper") => {
  const world = await makeWorld()
  const registry = Context.make(Metric.MetricRegistry, new Map())
  const counters = makeCounters(registry)
  const engine = await boot(world, code, { observer: counters.observer, maxActiveRuns: 7 })
  const count = vi.fn(() => world.client.setting.count())
  const client = new Proxy(world.client, { get: (real, name) => (name === "setting" ? { count } : real[name]) })
  const services = Context.add(registry, Database, { client, directory: undefined })
  const probes = await engine.run(Effect.provideContext(makeProbes(token ? { token, counters } : undefined), services))
  const get = (path, bearer?) =>
    probes(new Request(`http://10.1.2.3/api/${path}`, { headers: bearer ? { authorization: `Bearer ${bearer}` } : {} }))
  return {
    world,
    engine,
    count,
    get,
    statuses: (...paths) => Promise.all(paths.map(async (path) => (await get(path)).status)),
    scrape: async () => {
      const lines = (await (await get("metrics", token)).text()).trim().split("\n")
      const samples = lines.filter((line) => !line.startsWith("#")).map((line) => /^signalbox_(.*) (\S+)$/.exec(line))
      return Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)]))
    }
  }
}

test("a process is live throughout, and ready only while it takes runs and its database answers", async () => {
  const { engine, count, statuses } = await start((step) => step("only"))
  expect(await statuses("live", "ready", "health", "v1/runs")).toEqual([200, 200, 200, 404])
  count.mockRejectedValueOnce(new Error("connection refused"))
  expect(await statuses("live", "ready", "health")).toEqual([200, 503, 200])
  await engine.run(engine.control.drain(0))
  expect(await statuses("live", "ready", "health")).toEqual([200, 503, 503])
})

test("metrics need their token, and are off without one", async () => {
  const { get } = await start((step) => step("only"))
  for (const bearer of [undefined, "scrape", "scraper2"]) expect((await get("metrics", bearer)).status).toBe(401)
  expect((await get("metrics", "scraper")).headers.get("content-type")).toContain("version=0.0.4")
  const off = await start((step) => step("only"), "")
  expect(await (await off.get("metrics", "scraper")).json()).toMatchObject({ code: "metrics_off" })
})

test("metrics count attempts and endings, show what waits for a person, and hold no value or id", async () => {
  const outcomes = [Effect.fail("hunter2"), Effect.succeed("hunter2"), Effect.succeed("hunter2")]
  const { world, engine, scrape } = await start((step) => {
    const check = step(
      'say "hi"',
      {},
      Effect.suspend(() => outcomes.shift())
    )
    return () =>
      Node.andThen(check("hunter2"), HumanTask.action.call({ name: "ok", kind: "confirm", prompt: "hunter2" }))
  })
  expect(await scrape()).toMatchObject({ 'runs_ended_total{flow="flow",status="failed"}': 0 })
  for (const id of ["hunter2-a", "hunter2-b", "hunter2-c"]) await engine.begin(id).then(() => engine.rests(id))
  await engine.run(engine.control.quarantine("hunter2-c", { ...operator, reason: "hunter2" }))
  await world.advance("90 seconds")

  const samples = await scrape()
  expect(samples).toMatchObject({
    'step_attempts_total{action="say \\"hi\\"",result="failed"}': 1,
    'step_attempts_total{action="say \\"hi\\"",result="succeeded"}': 2,
    'step_duration_seconds_count{action="say \\"hi\\""}': 3,
    'runs_ended_total{flow="flow",status="failed"}': 1,
    'open_runs{status="suspended"}': 1,
    'quarantined_runs{cause="operator"}': 1,
    'quarantined_runs{cause="restored"}': 0,
    'quarantined_runs{cause="crash_loop"}': 0,
    open_questions: 2,
    oldest_pending_run_seconds: 0,
    max_active_runs: 7,
    commit_failures_total: 0,
    workers: 1,
    healthy: 1,
    database_up: 1
  })
  expect(samples.oldest_question_seconds).toBeGreaterThanOrEqual(90)
  expect(samples.commit_duration_seconds_count).toBeGreaterThan(0)
  expect(JSON.stringify(samples)).not.toContain("hunter2")

  await world.client.$executeRawUnsafe(`ALTER TABLE "Quarantine" RENAME TO "Away"`)
  const blind = await scrape()
  await world.client.$executeRawUnsafe(`ALTER TABLE "Away" RENAME TO "Quarantine"`)
  expect([blind.database_up, blind.open_questions, blind.max_active_runs]).toEqual([0, undefined, 7])
})

test("actions that are named after their data cannot make series without end", async () => {
  const names = Array.from({ length: mostNames + 20 }, (_, order) => `order-${order}`)
  const inline = Effect.forEach(names, (name) => Action.make({ name, execute: Effect.void }), { concurrency: 100 })
  const { engine, scrape } = await start((step) => step("all", {}, Effect.as(inline, 1)))
  await engine.result()
  const samples = await scrape()
  expect(Object.keys(samples).filter((name) => name.startsWith("step_duration_seconds_count"))).toHaveLength(
    mostNames + 1
  )
  expect(samples['step_attempts_total{action="(other)",result="succeeded"}']).toBe(21)
})

test("a run that owes a rollback is counted until a person has dealt with it", async () => {
  const booking = Flow.withRollback(Effect.void, () => Effect.die("down"))
  const { engine, scrape } = await start((step) => step("book", {}, Effect.andThen(booking, Effect.fail("no"))))
  await engine.begin()
  await engine.reaches("run", "failed")
  expect(await scrape()).toMatchObject({ owed_rollback_runs: 1 })
  await engine.run(engine.control.resolveRollbacks("run", { ...operator, reason: "Rang the hotel" }))
  await expect.poll(scrape, { timeout: 20_000 }).toMatchObject({ owed_rollback_runs: 0 })
})
