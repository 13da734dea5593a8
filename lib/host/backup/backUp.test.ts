import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as fs from "node:fs"
import { join } from "node:path"
import { expect, onTestFinished, test, vi } from "vitest"
import { Workspace } from "../../engine/index.ts"
import { makeWorld, operator } from "../../engine/test-support/world.ts"
import { append, flowOf, inWorkspace, listing, look, step } from "../../engine/workspace/test-support/steps.ts"
import { WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { scratch } from "../../store/database/test-support/databases.ts"
import { LiveFile } from "../../store/transfer/LiveFile.ts"
import { backUp } from "./backUp.ts"
import { Mirror } from "./Mirror.ts"

/** Each run writes, waits for a signal, and writes again. A second write hangs in its middle until `release`. */
const setUp = async (extra = Layer.empty) => {
  const directory = scratch()
  const database = `file:${join(directory, "it's live.db")}`
  const [entered, released] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const tools = inWorkspace((path) => {
    fs.writeFileSync(join(path, "run.sh"), "", { mode: 0o755 })
    fs.symlinkSync("/nowhere", join(path, "link"))
  })
  const first = step("first", Effect.andThen(append("log", "first "), tools))
  const second = step("second", Effect.all([append("log", "second "), entered.open, released.await], { discard: true }))
  const last = step("look", look, { tier: "sealed" })
  const body = Node.andThen(WaitFor.action.call({ name: "go" }), Node.andThen(second.node, last.node))
  const flow = flowOf(Node.andThen(first.node, body), first, second, last)
  const engine = await (await makeWorld(database)).start(Layer.merge(flow.layer, extra))
  const signal = (on, id) => on.run(on.control.signal(id, "go", null, operator))
  return {
    directory,
    database,
    engine,
    park: (id) => engine.run(flow.start(id)).then(() => engine.rests(id)),
    enter: (id) => signal(engine, id).then(() => engine.run(entered.await)),
    release: () => released.openUnsafe(),
    /** Starts on a backup, once the original is gone, and gives a way to finish a run there. */
    restore: async (path) => {
      released.openUnsafe()
      await engine.stop()
      fs.rmSync(join(directory, "workspaces"), { recursive: true })
      const restored = await (await makeWorld(`file:${path}`)).start(flow.layer)
      return async (id, isParked) => {
        if (isParked) await signal(restored, id)
        expect(await restored.rests(id)).toMatchObject({ status: "quarantined" })
        await restored.run(restored.control.resume(id, operator))
        return restored.run(flow.result(id))
      }
    }
  }
}

const files = { log: "first second ", "run.sh": "", link: "-> /nowhere" }
const modeOf = (path) => fs.statSync(path).mode & 0o777

test("a parked run and one in the middle of a compensable step finish from a backup, in another directory", async () => {
  const { database, park, enter, restore } = await setUp()
  await park("parked")
  await park("writing")
  await enter("writing")
  const destination = join(scratch(), "nightly", "one")
  const { path, runs, outside } = await backUp(database, destination)

  expect([runs, outside]).toEqual([2, []])
  expect(fs.readdirSync(destination).toSorted()).toEqual(["it's live.db", "workspaces"])
  expect([modeOf(destination), modeOf(path)]).toEqual([0o700, 0o600])
  const script = Object.keys(listing(destination)).find((name) => name.endsWith("run.sh"))
  expect(modeOf(join(destination, script))).toBe(0o755)

  const finish = await restore(path)
  expect([await finish("parked", true), await finish("writing", false)]).toEqual([files, files])
})

test("what runs do while their files are being copied is in the backup too", async () => {
  const { database, engine, park, enter, release, restore } = await setUp()
  await park("moves")
  const { update } = Object.getOwnPropertyDescriptors(Mirror.prototype)
  onTestFinished(() => void vi.restoreAllMocks())
  vi.spyOn(Mirror.prototype, "update").mockImplementation(async function (path) {
    await update.value.call(this, path)
    if (path !== "runs") return
    release()
    await enter("moves")
    await engine.reaches("moves", "completed")
    await park("new")
  })
  const { path } = await backUp(database, join(scratch(), "backup"))
  const logs = Object.entries(listing(join(path, "../workspaces"))).filter(([name]) => name.endsWith("/log"))
  expect(logs.map(([, text]) => text)).toEqual(["first second ", "first "])
  expect(await (await restore(path))("new", true)).toEqual(files)
})

test("it gives up, and leaves nothing, when no pause is long enough", async () => {
  const { database, park } = await setUp()
  await park("run")
  const pauses = vi.spyOn(LiveFile.prototype, "pause").mockImplementation(() => undefined)
  onTestFinished(() => void vi.restoreAllMocks())
  const place = scratch()
  await expect(backUp(database, join(place, "backup"))).rejects.toThrow("faster than a pause")
  expect([pauses.mock.calls.length, listing(place)]).toEqual([5, {}])
})

test("a workspace of the user's own is named, and not copied", async () => {
  const own = scratch()
  const { database, park } = await setUp(Layer.succeed(Workspace, { directory: Effect.succeed(own) }))
  await park("run")
  expect((await backUp(database, join(scratch(), "backup"))).outside).toEqual([own])
})

test("a database from the first version is backed up unmigrated", async () => {
  const old = join(scratch(), "old.db")
  fs.copyFileSync(join(import.meta.dirname, "../../engine/fixtures/0001_initial.db"), old)
  const { path, runs } = await backUp(`file:${old}`, join(scratch(), "backup"))
  expect(fs.readFileSync(path, "latin1")).not.toContain("0002_")
  expect(await (await makeWorld(`file:${path}`)).client.run.count()).toBe(runs)
  expect(runs).toBeGreaterThan(10)
})

test("it overwrites nothing, creates no database, and leaves nothing behind when it fails", async () => {
  const { directory, database, park } = await setUp()
  await park("run")
  const place = scratch()
  fs.writeFileSync(join(place, "notes.txt"), "Not a database, though it is long enough to have a header of one.")
  const before = listing(place)
  const to = join(place, "backup")

  await expect(backUp(database, place)).rejects.toThrow("overwrites nothing")
  await expect(backUp(database, join(place, "notes.txt"))).rejects.toThrow("overwrites nothing")
  await expect(backUp(database, join(directory, "workspaces", "backup"))).rejects.toThrow("among the workspaces")
  await expect(backUp(`file:${place}/none.db`, to)).rejects.toThrow("There is no database")
  await expect(backUp(`file:${place}/notes.txt`, to)).rejects.toThrow("not a Signalbox database")
  vi.spyOn(Mirror.prototype, "seal").mockRejectedValueOnce(new Error("no space left on device"))
  onTestFinished(() => void vi.restoreAllMocks())
  await expect(backUp(database, to)).rejects.toThrow("no space left")
  expect(listing(place)).toEqual(before)
  await park("the engine goes on")
})
