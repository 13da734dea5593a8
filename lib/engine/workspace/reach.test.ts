import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as fs from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { scratch } from "../../store/database/test-support/databases.ts"
import { onPostgres } from "../../store/database/test-support/postgres.ts"
import { Workspace } from "../index.ts"
import { operator } from "../test-support/world.ts"
import { append, flowOf, inWorkspace, look, step, worldOnDisk } from "./test-support/steps.ts"

const twoSteps = (first: Effect.Effect<unknown, unknown, Workspace> = append("draft", "kept"), reading = {}) => {
  const [write, read] = [step("write", first), step("read", look, reading)]
  return flowOf(
    write.node.pipe(Node.andThen(WaitFor.action.call({ name: "go" })), Node.andThen(read.node)),
    write,
    read
  )
}

const parked = async (flow = twoSteps()) => {
  const world = await worldOnDisk()
  const engine = await world.start(flow.layer)
  await engine.run(flow.start())
  await engine.reaches("run", "suspended")
  const go = (on) => on.run(on.control.signal("run", "go", null, operator))
  const stops = (on) => on.until(async () => (await world.runRow("run")).waitReason === "no_worker")
  return { world, engine, flow, go, stops }
}

it("a run records its workspace once, however often it is driven", async () => {
  // A sealed step has no snapshot to put on record.
  const { world, engine, flow, go } = await parked(twoSteps(undefined, { tier: "sealed" }))
  await engine.stop()
  const ridden = []
  const intercept = (commit) => (batch) => {
    ridden.push(...batch.filter(({ _tag, lease }) => _tag === "Command" && lease))
    return commit(batch)
  }
  const next = await world.start(flow.layer, { intercept })
  await go(next)
  await next.reaches("run", "completed")
  expect([JSON.parse((await world.runRow("run")).files).directories.length, ridden]).toEqual([1, []])
})

it.each(["its directory", "every workspace"])(
  "a run stops while %s is missing, and goes on once that is back",
  async (what) => {
    const { world, engine, flow, go, stops } = await parked()
    const [workspace] = world.workspaces()
    const [missing, aside] = [
      what === "its directory" ? workspace : join(world.directory, "workspaces"),
      join(scratch(), "aside")
    ]
    await engine.stop()
    fs.renameSync(missing, aside)
    const next = await world.start(flow.layer)
    await go(next)
    await stops(next)
    expect((await world.waits("run")).at(-1).detail.message).toContain(workspace)
    expect(fs.existsSync(workspace)).toBe(false)

    fs.rmSync(missing, { recursive: true, force: true })
    fs.renameSync(aside, missing)
    await next.run(next.control.resume("run", operator))
    expect(await next.exit(flow.result())).toEqual(Exit.succeed({ draft: "kept" }))
  }
)

it("a step may remove its own workspace", async () => {
  const { engine, flow, go } = await parked(twoSteps(inWorkspace((path) => fs.rmSync(path, { recursive: true }))))
  await go(engine)
  expect(await engine.exit(flow.result())).toEqual(Exit.succeed({}))
})

describe.runIf(onPostgres)("in a fleet", () => {
  it("a run goes to the worker that has its workspace, and stops while there is none", async () => {
    const { world, engine, flow, go, stops } = await parked()
    const elsewhere = await world.start(flow.layer, { workspaces: scratch() })
    await engine.run(flow.start("second"))
    await engine.reaches("second", "suspended")
    await elsewhere.run(elsewhere.control.signal("second", "go", null, operator))
    expect(await elsewhere.exit(flow.result("second"))).toEqual(Exit.succeed({ draft: "kept" }))

    await engine.stop()
    await go(elsewhere)
    await stops(elsewhere)
    await world.start(flow.layer)
    expect(await elsewhere.exit(flow.result())).toEqual(Exit.succeed({ draft: "kept" }))
  })

  it("a worker that cannot open its folder of workspaces stops a run with the reason, and does not call it damaged", async () => {
    const world = await worldOnDisk()
    const [flow, notAFolder] = [twoSteps(), join(scratch(), "file")]
    fs.writeFileSync(notAFolder, "")
    const broken = await world.start(flow.layer, { workspaces: notAFolder })
    const sound = await world.start(flow.layer)
    await sound.run(flow.start())
    await sound.reaches("run", "suspended")
    await sound.stop()
    await broken.run(broken.control.signal("run", "go", null, operator))
    expect(await broken.rests("run")).toMatchObject({ status: "suspended", waitReason: "no_worker" })
    expect((await world.waits("run")).at(-1).detail.message).toContain("cannot open its folder of workspaces (EEXIST")
    await world.start(flow.layer)
    expect(await broken.exit(flow.result())).toEqual(Exit.succeed({ draft: "kept" }))
  })

  it("workers take turns in a directory that their runs share", async () => {
    const world = await worldOnDisk()
    const shared = Workspace.layerAt(scratch())
    const [entered, mayFail] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
    const failing = Effect.all([append("log", "undone"), entered.open, mayFail.await, Effect.fail("no")])
    const [slow, quick] = [step("step", failing), step("step", Effect.andThen(append("log", "kept"), look))]
    const [one, other] = [flowOf(slow.node, slow), flowOf(quick.node, quick)]
    const first = await world.start(Layer.merge(one.layer, shared))
    await first.run(one.start("slow"))
    await Effect.runPromise(entered.await)

    let asked
    const hasAsked = new Promise((resolve) => (asked = resolve))
    const intercept = (commit) => async (batch) => {
      const committed = await commit(batch)
      if (batch.some((change) => change._tag === "Command" && committed.results.get(change) === false)) asked()
      return committed
    }
    await first.run(first.control.quarantine("slow", { ...operator, reason: "It must not be driven again" }))
    const drained = first.run(first.control.drain("1 minute"))
    const second = await world.start(Layer.merge(other.layer, shared), { intercept })
    const result = second.exit(other.result("quick"))
    await hasAsked
    mayFail.openUnsafe()
    await drained
    expect(await result).toEqual(Exit.succeed({ log: "kept" }))
  })
})
