import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import pg from "pg"
import { expect, it, onTestFinished, vi } from "vitest"
import { WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { wakeAlone } from "../../../store/cluster/wakeAlone.ts"
import { releaseOrphans } from "../../../store/commands/recover.ts"
import { markPostgres } from "../../../store/database/dialect.ts"
import { directOf } from "../../../store/database/direct.ts"
import { News } from "../../../store/write/changes.ts"
import { putWaits } from "../../../store/write/waits.ts"
import { Scheduler } from "../../runtime/Scheduler.ts"
import { boot } from "../../test-support/steps.ts"
import { epoch, operator } from "../../test-support/world.ts"
import { Peers } from "./Peers.ts"
import { eventually, notifiedWorld } from "./test-support/fleet.ts"

const go = () => WaitFor.action.call({ name: "go" })

/** A command that does nothing keeps any batch from being written in one statement. */
const inCompany = (commit) => (batch) =>
  commit([{ _tag: "Command", lease: undefined, isRaw: true, run: async () => undefined }, ...batch])

it("a signal and an end that come alone store what a transaction would", async () => {
  const stored = async (intercept) => {
    const world = await notifiedWorld()
    const engine = await boot(world, () => go, { intercept, deployment: "one" })
    await engine.begin()
    await engine.rests("run")
    await world.advance("1 minute")
    await engine.run(engine.control.signal("run", "go", { é: "\u0000" }, { ...operator, reason: "why" }))
    await engine.reaches("run", "completed")
    const { client } = world
    return [
      await client.run.findMany({ omit: { code: true } }),
      await client.wait.findMany(),
      await client.audit.findMany(),
      await client.entry.findMany({ where: { kind: { not: "nodes" } }, omit: { seq: true }, orderBy: { seq: "asc" } })
    ]
  }
  // Each engine's clock is set by the database's, to within a few milliseconds.
  const rounded = (rows) => JSON.stringify(rows).replaceAll(/\b18\d{11}\b/g, (at) => String(Math.round(+at / 10_000)))
  expect(rounded(await stored(undefined))).toBe(rounded(await stored(inCompany)))
})

it.each([
  ["many entries", 80, "small"],
  ["a large value", 1, "x".repeat(20_000)]
])("a round with %s is read apart, and replays whole", async (_, count, value) => {
  const engine = await boot(await notifiedWorld(), (step) => {
    const work = step("work", {}, Effect.succeed(value))
    const members = Array.from({ length: count }, (_, n) => [`s${n}`, work(n)])
    return () => Node.all({ ...Object.fromEntries(members), go: go() })
  })
  await engine.begin()
  await engine.rests("run")
  await engine.signal("go")
  expect(await engine.result()).toEqual(Exit.succeed(expect.objectContaining({ [`s${count - 1}`]: value })))
  expect(engine.steps.calls).toHaveLength(count)
})

it("a run that ends just as another begins to await it still wakes that one", async () => {
  const world = await notifiedWorld()
  const engine = await boot(world, (step) => {
    const work = step("work")
    return () => Node.andThen(go(), work())
  })
  await Promise.all(["ending", "awaiting"].map(async (id) => (await engine.begin(id), engine.rests(id))))
  const [ending, awaiting] = [await world.runRow("ending"), await world.runRow("awaiting")]

  let letEnd
  const mayEnd = new Promise((resolve) => (letEnd = resolve))
  const query = Reflect.get(pg.Client.prototype, "query")
  const spy = vi.spyOn(pg.Client.prototype, "query").mockImplementation(function (config, ...rest) {
    if (!config.text?.includes("ended AS (")) return query.call(this, config, ...rest)
    void mayEnd.then(() => query.call(this, config, ...rest))
  })
  onTestFinished(() => spy.mockRestore())
  await engine.run(engine.control.signal("ending", "go", null, operator))
  await eventually(() => spy.mock.calls.some(([config]) => config.text?.includes("ended AS (")))

  await world.client.$transaction(async (tx) => {
    await tx.$queryRaw`SELECT 1 FROM "Run" WHERE "no" = ${ending.no} FOR NO KEY UPDATE`
    letEnd()
    const blocked = () => tx.$queryRaw`SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))`
    await eventually(async () => (await blocked()).length > 0)
    const wait = { name: "Child/ending", state: "open", childNo: ending.no }
    const lease = { runNo: awaiting.no, epoch: awaiting.epoch }
    await putWaits(tx, [{ _tag: "PutWait", lease, round: 0, wait, at: epoch }], new News())
  })
  await engine.reaches("ending", "completed")
  expect(await world.client.wait.findFirst({ where: { childNo: ending.no } })).toMatchObject({ state: "done" })
})

it("a claim that arrives after its worker has looked for lost ones claims nothing, whatever the clock says", async () => {
  const world = await notifiedWorld()
  const engine = await boot(world, () => go)
  await engine.begin()
  const { flow } = await engine.rests("run")
  const { id: owner, seenAt: at } = await world.client.worker.findFirstOrThrow()
  const claimant = { owner, keepPlaces: () => 1, code: () => "code", flows: () => [flow] }
  const send = (sql) => wakeAlone(sql, { runId: "run", name: "WaitFor/go", exit: "{}", at }, claimant)
  const heldUp = markPostgres({
    $queryRawUnsafe: async (...statement) => {
      await world.client.$transaction((tx) => releaseOrphans(owner, () => false, at - 60_000)(tx, new News()))
      return directOf(world.client).$queryRawUnsafe(...statement)
    }
  })

  expect(await send(heldUp)).toBeUndefined()
  expect(await world.runRow("run")).toMatchObject({ status: "suspended", wakes: 0 })
  expect((await send(world.client)).claimed).toMatchObject([{ id: "run", wakes: 1 }])
})

it("a worker tells of changed runs only once there is another process to hear", async () => {
  const world = await notifiedWorld()
  const engine = await boot(world, () => go)
  const spy = vi.spyOn(pg.Client.prototype, "query")
  onTestFinished(() => spy.mockRestore())
  await engine.begin("early")
  const early = await engine.rests("early")
  await boot(world, () => go)

  const told = () =>
    spy.mock.calls
      .flatMap(([text, values]) => (text.includes?.("pg_notify") ? values[1] : []))
      .flatMap((payload) => payload.split(" ")[2].split(",").filter(Boolean))
  // The first worker hears of the second a moment after that has started.
  let late = 0
  await eventually(async () => {
    await engine.begin(`late ${++late}`)
    return told().length > 0
  })
  expect(told()).not.toContain(String(early.no))
})

// The roster is read again only after a change, and one that comes back under its id leaves the roster as it was.
it("the loss of the last other process counts as a change, even if that took no runs", async () => {
  const { client } = await notifiedWorld()
  const row = { host: "", pid: 1, flows: "[]", active: 0, capacity: 0, draining: false, startedAt: 0, seenAt: 0 }
  const onChange = vi.fn<() => void>()
  const peers = new Peers(client, "self", () => ({ ...row, id: "self" }), onChange)
  await client.worker.create({ data: { ...row, id: "console" } })
  await peers.refresh()
  await client.worker.deleteMany()
  await peers.refresh()
  expect([peers.isAlone, onChange.mock.calls.length]).toEqual([true, 1])
})

it("a place that was kept for a claim in vain goes to work that was offered meanwhile", async () => {
  const world = await notifiedWorld()
  let duringCommit
  const intercept = (commit) => async (batch) => {
    const committed = await commit(batch)
    if (batch.some(({ completes }) => completes)) await duringCommit()
    return committed
  }
  const hear = vi.spyOn(Scheduler.prototype, "hear")
  onTestFinished(() => hear.mockRestore())
  const engine = await boot(world, () => go, { intercept, maxActiveRuns: 1 })
  await engine.begin()
  await engine.rests("run")
  const scheduler = hear.mock.contexts.at(-1)
  await eventually(() => scheduler.parts.activeRuns.keepSparePlaces(1) === 1)
  const take = vi.spyOn(scheduler.parts.cluster, "claim")
  duringCommit = () => scheduler.lookForWork(true, false)
  await engine.exit(engine.control.signal("missing", "go", null, operator))
  expect(take).toHaveBeenCalledWith("ordinary", 1)
})
