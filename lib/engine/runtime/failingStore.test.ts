import * as Effect from "effect/Effect"
import { describe, expect, it, vi } from "vitest"
import { DurableDeferred, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { onPostgres } from "../../store/database/test-support/postgres.ts"
import { Workspace } from "../index.ts"
import { flowOf, makeSteps } from "../test-support/steps.ts"
import { makeWorld, operator } from "../test-support/world.ts"

const lost = () => new Error("Connection terminated unexpectedly")

const health = (engine, ok) => vi.waitUntil(() => engine.control.health().ok === ok, { timeout: 50_000 })

const scene = async (intercept, result = "paid") => {
  const world = await makeWorld()
  const steps = makeSteps()
  const [pay, next] = [steps.step("pay", { tier: "irreversible" }, Effect.succeed(result)), steps.step("next")]
  const flow = flowOf(() => pay().pipe(Node.andThen(WaitFor.action.call({ name: "go" })), Node.andThen(next())))
  const engine = await world.start(steps.layer(flow), { intercept })
  const start = (id) => engine.control.start({ flow: "flow", id, payload: {} }, operator)
  const signal = (id, value = null) => engine.control.signal(id, "go", value, operator)
  return { world, steps, engine, start, signal }
}

/** PostgreSQL's disk cannot be filled from here, so there its tables raise the error that a full disk does. */
const fill = async (client) => {
  const run = (sql) => client.$queryRawUnsafe(sql)
  if (!onPostgres) {
    await run("VACUUM")
    await run("PRAGMA max_page_count = 1")
    return () => run("PRAGMA max_page_count = 100000")
  }
  await run(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'`)
  for (const table of ["Entry", "Wait"])
    await run(`CREATE TRIGGER refuse BEFORE INSERT ON "${table}" EXECUTE FUNCTION refuse()`)
  return () => run("DROP FUNCTION refuse CASCADE")
}

describe("a store that fails", () => {
  it("acknowledges nothing while it is full, keeps a finished step's outcome, and recovers by itself", async () => {
    const large = "x".repeat(500_000)
    const { world, steps, engine, start, signal } = await scene(undefined, large)
    const gate = steps.hold("pay")
    await engine.run(start("run"))
    await gate.entered
    const makeRoom = await fill(world.client)
    gate.release()
    await health(engine, false)
    expect(engine.control.health().message).toMatch(/full/)
    expect(await engine.run(Effect.flip(signal("run", large)))).toMatchObject({ kind: "unavailable" })
    expect([steps.calls, await world.client.wait.count()]).toEqual([["pay"], 0])

    await makeRoom()
    await health(engine, true)
    await engine.run(signal("run"))
    await engine.reaches("run", "completed")
    expect(steps.calls).toEqual(["pay", "next"])
  })

  it.each(
    [1, 2, 3, 4, 5, 6, 7, 8].flatMap((number) => [
      [number, "was"],
      [number, "was not"]
    ])
  )("finishes the run, with each step done once, when commit %i fails and %s written", async (failing, written) => {
    let commits = -Infinity
    const intercept = (commit) => async (batch) => {
      if (++commits !== failing) return commit(batch)
      if (written === "was") await commit(batch)
      throw new Error("The connection was lost")
    }
    const { steps, engine, start, signal } = await scene(intercept)
    const insist = (command) => engine.run(Effect.ignore(Effect.retry(command, { times: 1 })))
    await engine.run(Effect.flip(signal("nobody")))
    commits = 0
    await insist(start("run"))
    await engine.reaches("run", "suspended")
    await insist(signal("run"))
    await engine.reaches("run", "completed")
    await health(engine, true)
    expect(commits).toBeGreaterThan(failing)
    expect(steps.calls).toEqual(["pay", "next"])
  })

  it("tells watchers, once it works again, of a commit that only seemed to fail", async () => {
    let hasFailed = false
    const intercept = (commit) => async (batch) => {
      const committed = await commit(batch)
      if (hasFailed || !batch.some(({ completes }) => completes)) return committed
      hasFailed = true
      throw new Error("The connection was lost")
    }
    const { world, engine, start, signal } = await scene(intercept)
    await engine.run(start("run"))
    await engine.reaches("run", "suspended")
    await engine.run(engine.control.quarantine("run", { ...operator, reason: "Held" }))
    const heard = engine.until(() => hasFailed && world.client.wait.count({ where: { state: "done" } }))
    await engine.run(Effect.flip(signal("run")))
    expect(await heard).toBe(1)
  })

  it("does not fail a step that signals another run meanwhile", async () => {
    let failures = 0
    const intercept = (commit) => (batch) =>
      failures-- > 0 ? Promise.reject(new Error("The disk is full")) : commit(batch)
    const steps = makeSteps()
    const listener = flowOf(() => WaitFor.action.call({ name: "go" }), "listener")
    const go = WaitFor.deferred("go")
    const token = DurableDeferred.tokenFromExecutionId(go, { flow: listener, executionId: "listener" })
    const fill = Effect.sync(() => (failures = 2))
    const send = steps.step(
      "send",
      {},
      Effect.as(Effect.andThen(fill, DurableDeferred.succeed(go, { token, value: 1 })), "sent")
    )
    const sender = flowOf(() => send())
    const engine = await (await makeWorld()).start(steps.layer(listener, sender), { intercept })
    expect(await engine.run(sender.execute({}))).toBe("sent")
    expect(await engine.run(listener.execute({}, { executionId: "listener" }))).toBe(1)
  })

  it.each([
    ["starts a run that exists", (other) => other.execute({}, { executionId: "other", discard: true })],
    ["is the first to want a workspace", () => Workspace.directory]
  ])("does not fail a step that %s meanwhile", async (_, act) => {
    let failures = 0
    const intercept = (commit) => (batch) =>
      batch.some(({ _tag }) => _tag === "Command") && failures-- > 0 ? Promise.reject(lost()) : commit(batch)
    const steps = makeSteps()
    const other = flowOf(() => WaitFor.action.call({ name: "go" }), "other")
    const fail = Effect.sync(() => (failures = 2))
    const flow = flowOf(steps.step("act", {}, Effect.as(Effect.andThen(fail, act(other)), "done")))
    const engine = await (await makeWorld()).start(steps.layer(other, flow), { intercept })
    await engine.run(other.execute({}, { executionId: "other", discard: true }))
    await engine.reaches("other", "suspended")
    expect(await engine.run(flow.execute({}))).toBe("done")
    expect([failures < 0, steps.calls]).toEqual([true, ["act"]])
  })

  it("tells callers whose commit was cut off that it is not known, and does not run their commands again", async () => {
    let cutsOff = false
    const intercept = (commit) => async (batch) => {
      const committed = await commit(batch)
      if (!cutsOff) return committed
      cutsOff = false
      throw lost()
    }
    const { engine, start } = await scene(intercept)
    const ids = ["one", "two"]
    for (const id of ids) await engine.run(start(id)).then(() => engine.reaches(id, "suspended"))
    cutsOff = true
    // These read nothing before they write, and so are sure to share a commit.
    const hold = (id) => engine.run(Effect.flip(engine.control.quarantine(id, { ...operator, reason: "look" })))
    const refusals = await Promise.all(ids.map(hold))
    expect(refusals).toMatchObject([{ kind: "unavailable" }, { kind: "unavailable" }])
    for (const id of ids) await engine.reaches(id, "quarantined")
  })

  it("takes back a claim that it never heard of, while the driver of an earlier claim is still there", async () => {
    let [failures, probes] = [0, 0]
    const intercept = (commit) => async (batch) => {
      if (failures-- > 0) throw lost()
      const committed = await commit(batch)
      if (committed.news.dueAt === -Infinity) probes++
      return committed
    }
    const { world, steps, engine, start, signal } = await scene(intercept)
    const gate = steps.hold("pay")
    await engine.run(start("run"))
    await gate.entered
    await world.client.run.updateMany({ data: { epoch: { increment: 1 } } })
    failures = 1
    await engine.run(Effect.flip(signal("run")))
    await vi.waitUntil(() => probes > 0, { timeout: 50_000 })
    expect((await world.runRow("run")).epoch).toBeGreaterThan(2)
    gate.release()
    await engine.reaches("run", "quarantined")
  })

  it("holds up only the run whose changes it refuses", async () => {
    let poisoned = 1
    const intercept = (commit) => (batch) =>
      batch.some(({ lease }) => lease?.runNo === poisoned)
        ? Promise.reject(new Error("A constraint failed"))
        : commit(batch)
    const { world, engine, start } = await scene(intercept)
    await engine.run(Effect.all([start("poisoned"), start("sound")], { concurrency: 2 }))
    await engine.reaches("sound", "suspended")
    expect([(await world.runRow("poisoned")).status, engine.control.health().ok]).toEqual(["running", false])
    poisoned = 0
    await engine.reaches("poisoned", "suspended")
  })
})
