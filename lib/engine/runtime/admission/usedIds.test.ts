import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { DurableDeferred, Flow } from "../../../flow/index.ts"
import { onPostgres } from "../../../store/database/test-support/postgres.ts"
import { flowOf, makeSteps } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

const day = 86_400_000

const setUp = async () => {
  const world = await makeWorld()
  const steps = makeSteps()
  const pay = steps.step("pay", { tier: "irreversible" })
  const pays = flowOf(pay, "pays")
  const keyed = Flow.make("keyed", {
    payload: {},
    success: Schema.Any,
    error: Schema.Any,
    idempotencyKey: () => "k",
    body: () => pay()
  })
  const parent = flowOf(() => pays.child({}), "parent")
  const ensure = Effect.match(pays.ensure({}, { key: "k" }), {
    onSuccess: () => "started",
    onFailure: ({ pruned }) => pruned.status
  })
  const ensures = flowOf(steps.step("ensure", {}, ensure), "ensures")
  const boot = () => world.start(steps.layer(pays, keyed, parent, ensures))
  const engine = await boot()
  const settle = () => engine.until(async () => (await world.client.run.count({ where: { finishedAt: null } })) === 0)
  const prune = async () => {
    await settle()
    await world.advance(2 * day)
    await engine.run(engine.control.pruneRuns(day, () => {}))
    expect(await world.client.run.count()).toBe(0)
  }
  const payments = () => steps.calls.filter((name) => name === "pay").length
  return { ...engine, world, boot, pays, keyed, parent, ensures, settle, prune, payments }
}

const startWith = (named) => (stage) => stage.control.start({ flow: "pays", payload: {}, ...named }, operator)
const conflict = { code: "execution_identity_conflict", pruned: { status: "completed" } }
const refusal = { kind: "conflict", code: "run_pruned", message: expect.stringContaining("completed at 2030") }

test.each([
  ["ensure", ({ pays }) => pays.ensure({}, { key: "k" }), conflict],
  ["a flow's idempotencyKey", ({ keyed }) => keyed.execute({}), conflict],
  [
    "a UUID of the caller's",
    ({ pays }) => pays.execute({}, { executionId: "0b9f8a52-6f0e-4c56-9d0b-1c7e5f3a2d41" }),
    conflict
  ],
  ["derived ids", ({ pays }) => Effect.provide(pays.execute({}), Flow.layerExecutionIds(Flow.derived)), conflict],
  ["a request's key", startWith({ key: "k" }), refusal],
  ["a request's run id", startWith({ id: "order-17" }), refusal],
  ["a request id", startWith({ requestId: "r" }), refusal]
])("a pruned run is not started again through %s, until its id is freed", async (_, ask, error) => {
  const stage = await setUp()
  await stage.run(ask(stage))
  await stage.prune()
  expect(await stage.run(Effect.flip(ask(stage)))).toMatchObject(error)
  expect(stage.payments()).toBe(1)

  const { id } = await stage.world.client.prunedRun.findFirstOrThrow()
  await stage.run(stage.control.freeId(id, { ...operator, reason: "It bounced" }))
  expect(await stage.run(Effect.flip(stage.control.freeId(id, operator)))).toMatchObject({ code: "run_not_pruned" })
  expect(await stage.world.client.audit.findMany({ where: { action: "free_id" } })).toMatchObject([
    { ...operator, runId: id, reason: "It bounced" }
  ])
  await stage.run(ask(stage))
  await stage.settle()
  expect(stage.payments()).toBe(2)
})

test("waiting for a pruned run by the id that start gave does not run it again", async () => {
  const { run, pays, prune, payments } = await setUp()
  const executionId = await run(pays.start({}))
  await prune()
  expect(await run(Effect.flip(pays.execute({}, { executionId })))).toMatchObject(conflict)
  expect(payments()).toBe(1)
})

test("a step that repeats a pruned run's key is told so", async () => {
  const { run, pays, ensures, prune, payments } = await setUp()
  await run(pays.ensure({}, { key: "k" }))
  await prune()
  expect([await run(ensures.execute({})), payments()]).toEqual(["completed", 1])
})

test("nothing is kept for ids that nobody asks for again, and a freed parent has its child again", async () => {
  const stage = await setUp()
  const { run, world, pays, parent } = stage
  await run(pays.execute({}))
  await run(startWith({})(stage))
  await run(parent.execute({}, { executionId: "parent" }))
  await stage.prune()
  expect(await world.client.prunedRun.findMany()).toEqual([
    { id: "parent", status: "completed", finishedAt: expect.any(Number) }
  ])
  await run(stage.control.freeId("parent", operator))
  expect(await run(parent.execute({}, { executionId: "parent" }))).toBe("pay")
})

test("a deferred that is completed for a pruned run is not kept for the next run with its id", async () => {
  const { run, world, pays, prune } = await setUp()
  const approval = DurableDeferred.make("approval", { success: Schema.Boolean })
  const token = DurableDeferred.tokenFromExecutionId(approval, { flow: pays, executionId: "run" })
  await run(pays.execute({}, { executionId: "run" }))
  await prune()
  await run(DurableDeferred.succeed(approval, { token, value: true }))
  expect(await world.client.earlyCompletion.count()).toBe(0)
})

test.runIf(onPostgres)("a start that meets the commit which prunes its run is refused", async () => {
  const { run, world, control, boot, pays, payments } = await setUp()
  const { client } = world
  const other = await boot()
  await run(pays.execute({}, { executionId: "run" }))
  await world.advance(2 * day)
  const untilWaiting = async (count: number) => {
    const waiting = `SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND application_name = current_setting('application_name')`
    await expect
      .poll(async () => (await client.$queryRawUnsafe(waiting)).length, { timeout: 60_000, interval: 5 })
      .toBeGreaterThanOrEqual(count)
  }
  // Pruning writes this row last, so it stops with the run deleted and nothing committed.
  const name = `pruned/${(await world.runRow("run")).no}`
  let pruning: Promise<unknown> | undefined
  let starting: Promise<unknown> | undefined
  const stalling = client.$transaction(async (tx) => {
    await tx.setting.create({ data: { name, value: "[]" } })
    pruning = run(control.pruneRuns(day, () => {}))
    await untilWaiting(1)
    starting = other.run(Effect.flip(pays.execute({}, { executionId: "run" })))
    await untilWaiting(2)
    await tx.setting.delete({ where: { name } })
  })
  await stalling
  await pruning
  expect(await starting).toMatchObject(conflict)
  expect(payments()).toBe(1)
})
