import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import * as fs from "node:fs"
import { dirname } from "node:path"
import { describe, expect, it, vi } from "vitest"
import { Action, Flow, Interpreter } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { scratch } from "../../store/database/test-support/databases.ts"
import { Engine, SnapshotBoundary, Workspace } from "../index.ts"
import { append, flowOf, hard, listing, look, step, worldOnDisk } from "./test-support/steps.ts"

const defectOf = (exit: Exit.Exit<unknown, unknown>) => Exit.isFailure(exit) && Cause.squash(exit.cause)
const Where = step("where", Workspace.directory)
const where = flowOf(Where.node, Where)

describe("Workspace", () => {
  it("gives each run a directory of its own beside the database, whatever its id", async () => {
    const world = await worldOnDisk()
    const engine = await world.start(where.layer)
    expect(fs.existsSync(`${world.directory}/workspaces`)).toBe(false)
    const given = await Promise.all(["../../up", "a/b", "a%2Fb", "a-b", "/"].map((id) => engine.run(where.result(id))))
    expect(new Set(given)).toEqual(new Set(world.workspaces()))
    expect(new Set(given).size).toBe(5)
    await vi.waitFor(() => expect(world.snapshotFolders()).toEqual([]), 30_000)
  })

  it("is temporary on the memory engine", async () => {
    const layer = Layer.provideMerge(where.layer, Engine.layerMemory)
    const used = Effect.tap(where.result(), (path) => Effect.sync(() => expect(fs.existsSync(path)).toBe(true)))
    const directory = await Effect.runPromise(Effect.provide(used, layer) as Effect.Effect<string>)
    expect(fs.existsSync(dirname(dirname(directory)))).toBe(false)
  })

  it.each([Layer.provide, Layer.merge])("can be replaced, beneath the flows or beside them (%#)", async (compose) => {
    const directory = scratch()
    const layer = (compose as typeof Layer.merge)(where.layer, Workspace.layerAt(directory))
    expect(await (await (await worldOnDisk()).start(layer)).run(where.result())).toBe(directory)
  })

  it("is refused where a restore could reach the database", async () => {
    const world = await worldOnDisk()
    const engine = await world.start(Layer.provide(where.layer, Workspace.layerAt(world.directory)))
    expect(defectOf(await engine.exit(where.result()))).toMatchObject({
      message: expect.stringContaining("engine's own files")
    })
  })

  it("uses a SnapshotBoundary of the user's", async () => {
    const calls: Array<string> = []
    const own = Layer.succeed(SnapshotBoundary, {
      snapshot: () => Effect.sync(() => (calls.push("snapshot"), "image")),
      restore: (_, image) => Effect.sync(() => void calls.push(`restore ${image}`)),
      diff: () => Effect.succeed([])
    })
    const fails = step("fails", Effect.fail("no"))
    const flow = flowOf(fails.node, fails)
    await (await (await worldOnDisk()).start(Layer.merge(flow.layer, own))).exit(flow.result())
    expect(calls).toEqual(["snapshot", "restore image"])
  })

  it("lets one step write at a time, across runs and tiers, when their write sets may overlap", async () => {
    const directory = scratch()
    const slowly = Effect.all(
      [append("log", "("), Effect.promise(() => fs.promises.stat(directory)), append("log", ")")],
      { discard: true }
    )
    const steps = [
      step("a", slowly),
      step("b", slowly, { fileBoundary: hard("l*") }),
      step("c", slowly, { tier: "sealed" })
    ]
    const flow = flowOf(Node.all({ a: steps[0]!.node, b: steps[1]!.node, c: steps[2]!.node }), ...steps)
    const engine = await (await worldOnDisk()).start(Layer.provide(flow.layer, Workspace.layerAt(directory)))
    await Promise.all([engine.run(flow.result("one")), engine.run(flow.result("two"))])
    expect(listing(directory)).toEqual({ log: "()".repeat(6) })
  })

  it("lets steps with disjoint write sets run together, and undoes only the one that fails", async () => {
    const [aWrote, bWrote] = [Latch.makeUnsafe(false), Latch.makeUnsafe(false)]
    const a = step("a", Effect.all([append("a/1", "a"), aWrote.open, bWrote.await, Effect.fail("no")]), {
      fileBoundary: hard("a/**")
    })
    const b = step("b", Effect.all([aWrote.await, append("b/1", "b"), bWrote.open], { discard: true }), {
      fileBoundary: hard("b/**")
    })
    const last = step("look", look)
    const both = Node.all({ a: Node.catch(a.node, { onFailure: () => Node.succeed(null) }), b: b.node })
    const flow = flowOf(Node.andThen(both, last.node), a, b, last)
    expect(await (await (await worldOnDisk()).start(flow.layer)).run(flow.result())).toEqual({ "b/": null, "b/1": "b" })
  })

  it("lets a step dispatch a keyed step that is also waiting for its turn outside", async () => {
    const shared = Action.make({
      name: "shared",
      idempotencyKey: "key",
      fileBoundary: hard("log"),
      execute: append("log", "once")
    })
    const [inside, asked] = [Latch.makeUnsafe(false), Latch.makeUnsafe(false)]
    const parent = step("parent", Effect.all([inside.open, asked.await, shared], { discard: true }))
    const askLater = Effect.andThen(
      Effect.promise(() => fs.promises.stat(".")),
      asked.open
    )
    const outsider = step(
      "outsider",
      Effect.andThen(inside.await, Effect.all([shared, askLater], { concurrency: 2, discard: true })),
      { tier: "sealed" }
    )
    const last = step("look", look)
    const flow = flowOf(Node.andThen(Node.all({ a: parent.node, b: outsider.node }), last.node), parent, outsider, last)
    expect(await (await (await worldOnDisk()).start(flow.layer)).run(flow.result())).toEqual({ log: "once" })
  })

  it("lets a step await a child run that needs the same directory", async () => {
    const inner = step("inner", append("child", "c"))
    const Child = Flow.make("child", { payload: {}, success: Schema.Any, error: Schema.Any, body: () => inner.node })
    const parent = step("parent", Effect.andThen(Child.execute({}, { executionId: "child" }), look))
    const flow = flowOf(parent.node, parent, inner, { layer: Interpreter.layer(Child) })
    const engine = await (await worldOnDisk()).start(Layer.provide(flow.layer, Workspace.layerAt(scratch())))
    expect(await engine.run(flow.result())).toEqual({ child: "c" })
  })
})

describe("a file boundary", () => {
  const writes = Effect.all([append("dist/js/app.js", "in"), append("etc/secret", "out")], { discard: true })

  it("that is hard fails the step with the path, and a compensable step is then undone", async () => {
    const world = await worldOnDisk()
    const build = step("build", writes, { fileBoundary: hard("dist/**/*.js") })
    const flow = flowOf(build.node, build)
    expect(defectOf(await (await world.start(flow.layer)).exit(flow.result()))).toMatchObject({
      _tag: "signalbox/FileBoundaryViolated",
      paths: ["etc/secret"],
      message: 'The action "build" wrote outside its file boundary: "etc/secret"'
    })
    expect(listing(world.workspaces()[0]!)).toEqual({})
  })

  it("that is expected records the path", async () => {
    const world = await worldOnDisk()
    const build = step("build", writes, {
      tier: "sealed",
      fileBoundary: { ...hard("dist/**"), boundaryMode: "expected" }
    })
    const flow = flowOf(build.node, build)
    await (await world.start(flow.layer)).run(flow.result())
    const [recorded] = (await world.history("run")).steps.values()
    expect(recorded!.attempts).toMatchObject([{ data: { ok: true, strayWrites: ["etc/secret"] } }])
  })

  it("that reaches out of the workspace fails the step before it runs", async () => {
    const build = step("build", Effect.die("ran"), { fileBoundary: () => hard("../up") })
    const flow = flowOf(build.node, build)
    const exit = await (await (await worldOnDisk()).start(flow.layer)).exit(flow.result())
    expect(defectOf(exit)).toMatchObject({ message: expect.stringContaining("relative to the workspace") })
  })
})
