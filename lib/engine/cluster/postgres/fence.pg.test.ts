import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, it, onTestFinished, vi } from "vitest"
import { DurableDeferred, Flow, Interpreter, Sleep, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { removeWorker } from "../../../store/cluster/workers.ts"
import { readMigrations } from "../../../store/database/migrations.ts"
import { newSchemaName, onServer, scratchSchema, urlOfSchema } from "../../../store/database/test-support/postgres.ts"
import { append } from "../../../store/write/append.ts"
import { News } from "../../../store/write/changes.ts"
import { Engine } from "../../index.ts"
import { boot, flowOf, makeSteps } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"
import { eventually, notifiedWorld } from "./test-support/fleet.ts"

it("a worker that was taken for dead writes nothing to its old run, begins no irreversible step, and joins again", async () => {
  const world = await notifiedWorld()
  const code = (name: string) => (step) => {
    const [look, pay] = [step("look", {}, Effect.succeed(name)), step("pay", { tier: "irreversible" })]
    return () => Node.all({ look: look(), paid: Node.andThen(WaitFor.action.call({ name: "go" }), pay()) })
  }
  let [frozen, freezesAfter]: Array<Promise<void> | undefined> = []
  const intercept = (commit) => async (batch) => {
    await frozen
    const committed = await commit(batch)
    if (committed.news.completed.length > 0) frozen = freezesAfter
    return committed
  }
  const zombie = await boot(world, code("zombie"), { intercept })
  const gate = zombie.steps.hold("look")
  await zombie.begin()
  await gate.entered
  await zombie.until(async () => (await world.waits("run")).length > 0)
  const { no, owner } = await world.runRow("run")

  // It has a result to record and an irreversible step to begin, and its commits are on their way.
  let thaw
  const commits = new Promise<void>((resolve) => (thaw = resolve))
  const signalled = zombie.signal("go")
  freezesAfter = commits
  await signalled
  gate.release()
  const { job } = await world.client.worker.findUniqueOrThrow({ where: { id: owner } })
  await world.client.$transaction((tx) => removeWorker(job, 0)(tx, new News()))
  const heir = await boot(world, code("heir"))
  expect(await heir.result()).toEqual(Exit.succeed({ look: "heir", paid: "pay" }))
  const journal = () => world.client.entry.findMany({ where: { runNo: no }, orderBy: { seq: "asc" } })
  const entries = await journal()

  thaw()
  await heir.stop()
  await eventually(() => zombie.control.health().ok && world.client.worker.count({ where: { id: owner } }))
  await zombie.begin("later")
  await zombie.reaches("later", "suspended")
  expect(await journal()).toEqual(entries)
  expect(zombie.steps.calls).toEqual(["look", "look"])
})

it.each([1, 20])(
  "a commit of %i entries waits for a takeover that is under way, and is then refused",
  async (count) => {
    const world = await notifiedWorld()
    const { client } = world
    const run = { no: 1, id: "run", flow: "flow", status: "running", code: "", epoch: 1, createdAt: 0, updatedAt: 0 }
    await client.run.create({ data: run })
    const lease = { runNo: 1, epoch: 1 }
    const entries = Array.from({ length: count }, (_, seq) => ({
      lease,
      entry: { round: 0, seq, kind: "log", at: 0, data: "{}" }
    }))
    let refused: ReturnType<typeof append>
    let hasEnded = false
    await client.$transaction(async (tx) => {
      await tx.run.update({ where: { no: 1 }, data: { epoch: 2 } })
      refused = append(client, entries, new News()).finally(() => (hasEnded = true))
      const blocked = () => tx.$queryRaw`SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))`
      await eventually(async () => hasEnded || (await blocked()).length > 0)
    })
    expect([(await refused).size, await client.entry.count()]).toEqual([count, 0])
  }
)

it("three workers finish many families of runs that end, wake and are cancelled all at once", async () => {
  const world = await notifiedWorld()
  const code = (step) => {
    const [work, pay] = [step("work"), step("pay", { tier: "irreversible" })]
    const child = flowOf(work, "child")
    const children = Object.fromEntries(["a", "b", "c"].map((name) => [name, child.child({})]))
    return () => Node.andThen(Node.all({ ...children, go: WaitFor.action.call({ name: "go" }) }), pay())
  }
  const workers = []
  while (workers.length < 3) workers.push(await boot(world, code, { maxActiveRuns: 4 }))
  const ids = Array.from({ length: 30 }, (_, position) => `run-${position}`)
  const isCancelled = (position: number) => position % 5 === 0
  const statuses = await Promise.all(
    ids.map(async (id, position) => {
      const [starter, other] = [workers[position % 3], workers[(position + 1) % 3]]
      await starter.begin(id)
      const { cancel, signal } = other.control
      await other.run(isCancelled(position) ? cancel(id, operator) : signal(id, "go", null, operator))
      return (await starter.reaches(id, "completed", "cancelled", "failed", "quarantined")).status
    })
  )
  expect(statuses).toEqual(ids.map((_, position) => (isCancelled(position) ? "cancelled" : "completed")))
  await workers[0].until(async () => (await world.client.run.count({ where: { finishedAt: null } })) === 0)
  expect(workers.flatMap(({ steps }) => steps.calls).filter((name) => name === "pay")).toHaveLength(24)
  expect(workers.map(({ control }) => control.health())).toEqual(workers.map(() => ({ ok: true })))
})

it("a completion that races its run's admission on another worker is never lost", async () => {
  const world = await notifiedWorld()
  const deferred = DurableDeferred.make("early", { success: Schema.Number })
  const flow = flowOf(() => awaiting(), "flow")
  const steps = makeSteps()
  const awaiting = steps.step("await", {}, DurableDeferred.await(deferred))
  const [one, other] = [await world.start(steps.layer(flow)), await world.start(steps.layer(flow))]
  for (let value = 0; value < 15; value++) {
    const executionId = `run-${value}`
    const token = DurableDeferred.tokenFromExecutionId(deferred, { flow, executionId })
    const [result] = await Promise.all([
      one.run(flow.execute({}, { executionId })),
      other.run(DurableDeferred.succeed(deferred, { token, value }))
    ])
    expect(result).toBe(value)
  }
})

it("a worker whose own clock is a day ahead keeps the database's time", async () => {
  const before = Date.now()
  const real = Date.now.bind(Date)
  const skewed = vi.spyOn(Date, "now").mockImplementation(() => real() + 86_400_000)
  onTestFinished(() => skewed.mockRestore())
  const database = scratchSchema()
  const flow = Flow.make("nap", { payload: {}, success: Schema.Any, body: () => Sleep.action.call({ millis: 50 }) })
  const layer = Layer.provideMerge(Interpreter.layer(flow), Engine.layer({ database }))
  await Effect.runPromise(Effect.provide(flow.execute({}), layer))
  skewed.mockRestore()

  const { client } = await makeWorld(database)
  const [{ createdAt, finishedAt }, { wakeAt }] = [await client.run.findFirst(), await client.wait.findFirst()]
  // Hours of slack, since this is about the day.
  for (const time of [createdAt, wakeAt, finishedAt]) expect(Math.abs(time - before)).toBeLessThan(3_600_000)
  expect(finishedAt).toBeGreaterThanOrEqual(wakeAt)
})

it("engines that start at once migrate a new schema once, and leave the user's tables alone", async () => {
  await onServer(`CREATE TABLE IF NOT EXISTS public."Run" (mine text); INSERT INTO public."Run" VALUES ('yes')`)
  const schema = newSchemaName()
  const start = Layer.build(Engine.layer({ database: urlOfSchema(schema) }))
  await Effect.runPromise(Effect.scoped(Effect.replicateEffect(start, 4, { concurrency: "unbounded" })))
  expect((await onServer(`SELECT migration_name FROM ${schema}._prisma_migrations`)).rows).toEqual(
    readMigrations("postgres").map(({ name }) => ({ migration_name: name }))
  )
  const inPublic = "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace"
  expect((await onServer(inPublic)).rows).toEqual([{ relname: "Run" }])
  expect((await onServer(`DELETE FROM public."Run" RETURNING *`)).rows).toEqual([{ mine: "yes" }])
})
