import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { chmodSync, existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, test } from "vitest"
import { DurableQueue, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { onPostgres } from "../../../store/database/test-support/postgres.ts"
import { flowOf, makeSteps } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"
import { append, inWorkspace, look, worldOnDisk } from "../../workspace/test-support/steps.ts"

const day = 86_400_000
const go = () => WaitFor.action.call({ name: "go" })

/** `define` gives the flows that are registered, by name. */
const setUp = async (define, world?, ...layers) => {
  world ??= await makeWorld()
  const steps = makeSteps()
  const flows = define(steps.step)
  const boot = () => world.start(Layer.mergeAll(steps.layer(...Object.values(flows)), ...layers))
  const stage = {
    world,
    steps,
    boot,
    engine: await boot(),
    begin: async (flow, executionId = flow) => {
      await stage.engine.run(flows[flow].execute({}, { executionId, discard: true }))
      return stage.engine.rests(executionId)
    },
    finish: async (id) => {
      await stage.engine.run(stage.engine.control.signal(id, "go", null, operator))
      await stage.engine.reaches(id, "completed")
    },
    /** Lets two days pass, keeps one, and gives the flows of the runs that are left. */
    prune: async (after = 2 * day) => {
      await world.advance(after)
      await stage.engine.run(stage.engine.control.pruneRuns(day, () => {}))
      return (await world.client.run.findMany({ orderBy: { no: "asc" } })).map(({ flow }) => flow)
    }
  }
  return stage
}

/** The tables that hold something of a run. A new one is among them without being named here. */
const tablesOfRuns = (client) =>
  Object.keys(client).filter((name) => /^[a-z]/.test(name) && client[name]?.fields && "runNo" in client[name].fields)

test("an old run stays while it links an open run to a descendant", async () => {
  const { begin, engine, finish, prune } = await setUp((step) => {
    const starting = (flow) =>
      step(`start ${flow._tag}`, {}, flow.execute({}, { executionId: flow._tag, discard: true }))
    const leaf = flowOf(go, "leaf")
    const lower = flowOf(starting(leaf), "lower")
    const middle = flowOf(starting(lower), "middle")
    const upper = flowOf(starting(middle), "upper")
    const startUpper = starting(upper)
    return { top: flowOf(() => Node.andThen(startUpper(), go()), "top"), upper, middle, lower, leaf }
  })
  await begin("top")
  for (const id of ["upper", "middle", "lower", "leaf"]) await engine.rests(id)
  expect(await prune()).toEqual(["top", "upper", "middle", "lower", "leaf"])
  await finish("top")
  expect(await prune()).toEqual(["lower", "leaf"])
})

test("old runs go with all their rows, and open runs, young runs and the audit log stay", async () => {
  const { world, engine, begin, finish, prune } = await setUp((step) => ({
    waits: flowOf(go, "waits"),
    fails: flowOf(step("no", {}, Effect.fail("no")), "fails")
  }))
  const { client } = world
  await begin("waits", "open")
  await begin("waits", "young")
  await begin("waits", "cancelled")
  await engine.run(engine.control.cancel("cancelled", operator))
  await engine.reaches("cancelled", "cancelled")
  await begin("fails")
  const { no: runNo } = await begin("waits", "completed")
  await finish("completed")
  await client.assignment.create({ data: { runNo, round: 0, question: "q", assignees: "[]", actor: "a", at: 0 } })
  const long = Array.from({ length: 2_500 }, (_, at) => ({
    runNo,
    round: 0,
    seq: 100 + at,
    kind: "log",
    at,
    data: "{}"
  }))
  await client.entry.createMany({ data: long })
  await world.advance(2 * day)
  await finish("young")
  const audit = await client.audit.findMany({ orderBy: { id: "asc" } })

  await prune(day / 2)
  expect((await client.run.findMany()).map(({ id }) => id).toSorted()).toEqual(["open", "young"])
  expect(tablesOfRuns(client)).toEqual(expect.arrayContaining(["entry", "wait", "delivery"]))
  for (const table of tablesOfRuns(client)) {
    expect([table, await client[table].count({ where: { runNo: { gt: 2 } } })]).toEqual([table, 0])
  }
  expect(await client.audit.findMany({ orderBy: { id: "asc" } })).toEqual(audit)
  await finish("open")
  await engine.run(engine.control.freeId("completed", operator))
  expect((await begin("waits", "completed")).no).toBeGreaterThan(runNo)
})

test("more runs than one batch holds are pruned, past those that must stay, and by several processes at once", async () => {
  const { world, engine, boot } = await setUp(() => ({}))
  const runs = Array.from({ length: 650 }, (_, at) => ({ id: `run-${at}`, unknownOutcomes: at < 250 ? 1 : 0 }))
  const ended = { flow: "flow", status: "failed", code: "", createdAt: 0, updatedAt: 1, finishedAt: 1 }
  await world.client.run.createMany({ data: runs.map((run) => ({ ...run, ...ended })) })
  const batches = []
  const engines = [engine, onPostgres ? await boot() : engine]
  await Promise.all(engines.map(({ run, control }) => run(control.pruneRuns(day, (count) => batches.push(count)))))
  expect(batches.reduce((sum, count) => sum + count)).toBe(400)
  expect(Math.max(...batches)).toBeLessThanOrEqual(200)
  expect(await world.client.run.count({ where: { unknownOutcomes: 1 } })).toBe(250)
})

test("a child stays while its parent's round can replay it, and no longer", async () => {
  const { steps, begin, finish, engine, world, prune } = await setUp((step) => {
    const [child, next] = [flowOf(step("work"), "child"), flowOf(go, "next")]
    const body = () => Node.andThen(child.child({}), Node.andThen(go(), next.to({})))
    return { parent: flowOf(body, "parent") }
  })
  await begin("parent")
  await engine.until(async () => (await world.runRow("parent")).waitReason === "event")
  expect(await prune()).toEqual(["parent", "child"])
  await engine.run(engine.control.signal("parent", "go", null, operator))
  await engine.until(async () => (await world.runRow("parent")).round === 1)
  expect(await prune()).toEqual(["parent"])
  await finish("parent")
  expect(await prune()).toEqual([])
  expect(steps.calls).toEqual(["work"])
})

test.each([true, false])("a run stays while an open run has joined it (discard: %s)", async (discard) => {
  const { steps, begin, finish, prune } = await setUp((step) => {
    const shared = flowOf(step("work"), "shared")
    const joins = step("join", {}, Effect.as(shared.execute({}, { executionId: "shared", discard }), 1))
    return { shared, joiner: flowOf(() => Node.andThen(joins(), go()), "joiner") }
  })
  await begin("shared")
  await begin("joiner")
  expect(await prune()).toEqual(["shared", "joiner"])
  await finish("joiner")
  expect(await prune()).toEqual([])
  expect(steps.calls.filter((name) => name === "work")).toHaveLength(1)
})

test("an ended parent stays while it is the way to an open run's flow", async () => {
  const stage = await setUp((step) => {
    const inner = flowOf(go, "inner")
    const starts = step("start", {}, Effect.as(inner.execute({}, { executionId: "inner", discard: true }), 1))
    const middle = flowOf(
      () => Node.branch(starts(), { if: () => true, then: () => Node.succeed(1), else: () => inner.child({}) }),
      "middle"
    )
    return { outer: flowOf(() => middle.child({}), "outer") }
  })
  await stage.begin("outer")
  await stage.engine.reaches("outer", "completed")
  await stage.engine.rests("inner")
  expect(await stage.prune()).toEqual(["outer", "middle", "inner"])
  await stage.engine.stop()
  stage.engine = await stage.boot()
  await stage.finish("inner")
  expect(await stage.prune()).toEqual([])
})

test("a retried child and its parent stay while they are the way to the retry's flow", async () => {
  let isBroken = true
  const stage = await setUp((step) => {
    const work = step(
      "work",
      {},
      Effect.suspend(() => (isBroken ? Effect.fail("no") : Effect.succeed(1)))
    )
    const inner = flowOf(() => Node.andThen(work(), go()), "inner")
    return { outer: flowOf(() => inner.child({}), "outer") }
  })
  await stage.begin("outer")
  const { run, control, reaches } = stage.engine
  await reaches("outer", "failed")
  isBroken = false
  const { id } = await stage.world.client.run.findFirst({ where: { flow: "inner" } })
  const { plan } = await stage.world.history(id)
  const point = { node: plan.ids[plan.nodes.findIndex(({ action }) => action === "work")] }
  const { state } = await run(control.retries.preview(id, point))
  const retry = await run(control.retries.retry(id, { ...point, state, consent: [] }, operator))
  await reaches(retry, "suspended")
  expect(await stage.prune()).toEqual(["outer", "inner", "inner"])
  await stage.engine.stop()
  stage.engine = await stage.boot()
  await stage.finish(retry)
  expect(await stage.prune()).toEqual([])
})

test("a run stays for a period after it was last asked for, and its freed id starts with no queue item", async () => {
  const Jobs = DurableQueue.make({ name: "a/b", payload: {}, success: Schema.String, idempotencyKey: () => "job" })
  let handled = 0
  const { world, begin, engine, prune } = await setUp(
    (step) => ({ keyed: flowOf(step("queue", {}, DurableQueue.process(Jobs, {})), "keyed") }),
    undefined,
    DurableQueue.worker(Jobs, () => Effect.sync(() => `answer ${++handled}`))
  )
  const ask = () => begin("keyed").then(() => engine.reaches("keyed", "completed"))
  await ask()
  await world.advance(2 * day)
  await ask()
  expect([await prune(day / 2), handled]).toEqual([["keyed"], 1])
  expect(await prune(day)).toEqual([])
  await engine.run(engine.control.freeId("keyed", operator))
  await ask()
  expect(handled).toBe(2)
})

test("a run stays while a notice about it is still to be sent", async () => {
  const { world, begin, prune } = await setUp((step) => ({ quick: flowOf(step("work"), "quick") }))
  const { no: runNo } = await begin("quick")
  const notice = { key: "k", messageId: "m", kind: "run.failed", channel: "mail", state: "retrying", at: 0, runNo }
  await world.client.delivery.create({ data: { ...notice, dueAt: 1 } })
  expect(await prune()).toEqual(["quick"])
  await world.client.delivery.updateMany({ data: { dueAt: null } })
  expect([await prune(), await world.client.delivery.count()]).toEqual([[], 0])
})

test("the link between a run and its retry goes only with the last of the two", async () => {
  const { world, begin, finish, prune } = await setUp((step) => ({
    source: flowOf(step("no", {}, Effect.fail("no")), "source"),
    retry: flowOf(go, "retry")
  }))
  const [{ no: sourceNo }, { no: runNo }] = [await begin("source"), await begin("retry")]
  const rest = { round: 0, seq: 0, origin: "{}", earlier: "[]", state: "", actor: "a", at: 0 }
  await world.client.retry.create({ data: { runNo, runId: "retry", sourceNo, sourceId: "source", ...rest } })
  expect([await prune(), await world.client.retry.count()]).toEqual([["retry"], 1])
  await finish("retry")
  expect([await prune(), await world.client.retry.count()]).toEqual([[], 0])
})

test("a plan goes once no run follows it, and a process that had it in memory stores it again", async () => {
  const stage = await setUp((step) => {
    const work = step("work")
    return { parks: flowOf(go, "parks"), twice: flowOf(() => Node.andThen(work(), go()), "twice") }
  })
  await stage.begin("parks")
  await stage.begin("twice")
  await stage.finish("twice")
  await stage.prune()
  await stage.engine.run(stage.engine.control.prunePlans)
  expect(await stage.world.client.plan.count()).toBe(1)
  await stage.engine.run(stage.engine.control.freeId("twice", operator))
  await stage.begin("twice")
  await stage.engine.stop()
  stage.engine = await stage.boot()
  for (const id of ["parks", "twice"]) await stage.finish(id)
})

test("a run's directory goes with it, links in it are not followed, and its id starts again with an empty one", async () => {
  const world = await worldOnDisk()
  const kept = join(world.directory, "kept")
  mkdirSync(kept)
  writeFileSync(join(kept, "file"), "")
  const seen = []
  const litter = inWorkspace((directory) => {
    symlinkSync(kept, join(directory, "link"))
    chmodSync(join(directory, "cache"), 0o500)
  })
  const { begin, engine, prune } = await setUp((step) => {
    const body = Effect.all([Effect.map(look, (files) => seen.push(files)), append("cache/file", "text"), litter])
    return { writes: flowOf(step("write", {}, Effect.as(body, 1)), "writes") }
  }, world)
  await begin("writes")
  const [directory] = world.workspaces()
  await prune()
  expect([existsSync(directory), readdirSync(join(dirname(directory), "../trash"))]).toEqual([false, []])
  expect(readdirSync(kept)).toEqual(["file"])
  await engine.run(engine.control.freeId("writes", operator))
  await begin("writes")
  expect(seen).toEqual([{}, {}])
  await prune()
})

test("a run whose files are on another disk is left to a worker there, for one more period", async () => {
  const { world, begin, prune } = await setUp((step) => ({ quick: flowOf(step("work"), "quick") }))
  await begin("quick")
  await world.client.run.updateMany({ data: { files: JSON.stringify({ home: "other", host: "b", directories: [] }) } })
  expect(await prune(1.5 * day)).toEqual(["quick"])
  expect(await prune(day)).toEqual([])
})
