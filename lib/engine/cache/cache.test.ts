import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import * as fs from "node:fs"
import { describe, expect, it } from "vitest"
import { Action, Flow, Interpreter, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { Engine } from "../index.ts"
import { makeWorld, operator, type World } from "../test-support/world.ts"
import { append, flowOf, hard, inTurn, inWorkspace, look, step, worldOnDisk } from "../workspace/test-support/steps.ts"

const environment = (...layers: Array<string>) => Action.layerCacheEnvironment({ layers, capabilities: {} })

interface Variant {
  readonly name?: string
  readonly flow?: string
  readonly input?: number
  readonly layers?: Array<string>
  readonly policy?: Action.CachePolicy
  readonly options?: object
}

/** Each run of the step gives the next number, so a result says which run it came from. */
const counter = () => {
  let count = 0
  const compose = ({ name = "count", flow: tag = "flow", input = 0, policy = {}, options = {} }: Variant = {}) => {
    const declared = Action.make(name, {
      payload: { input: Schema.Number },
      success: Schema.Number,
      idempotencyKey: "key",
      ...options
    })
    const flow = Flow.make(tag, {
      payload: {},
      success: Schema.Number,
      body: () => Action.withCache(declared, policy).call({ input })
    })
    const implementation = declared.toLayer(() => Effect.sync(() => ++count), declared)
    return { flow, layer: Layer.merge(implementation, Interpreter.layer(flow)) }
  }
  /** One run, on an engine of its own. */
  const runOn = async (world: World, variant: Variant = {}) => {
    const { flow, layer } = compose(variant)
    const engine = await world.start(Layer.provide(layer, environment(...(variant.layers ?? []))))
    return engine.run(flow.execute({})).finally(engine.crash)
  }
  return { compose, runOn }
}

const objectKey = { idempotencyKey: { of: "key" } }

describe("the cache", () => {
  it.each<[string, Variant, Variant, boolean]>([
    ["nothing differs", {}, {}, true],
    ["the flow differs", {}, { flow: "other" }, true],
    ["the action is named like a built-in one", { name: "system/count" }, { name: "system/count" }, true],
    ["the action is renamed under an object key", { options: objectKey }, { name: "other", options: objectKey }, true],
    [
      "the input differs and the key is computed",
      { options: { idempotencyKey: () => "key" } },
      { input: 1, options: { idempotencyKey: () => "key" } },
      true
    ],
    [
      "the action is nondeterministic",
      { options: { nondeterministic: true } },
      { options: { nondeterministic: true } },
      true
    ],
    ["the scope is one flow", { policy: { scope: "flow" } }, { policy: { scope: "flow" } }, true],
    [
      "the scope is one flow, and the flow differs",
      { policy: { scope: "flow" } },
      { flow: "other", policy: { scope: "flow" } },
      false
    ],
    ["the scope is one run", { policy: { scope: "run" } }, { policy: { scope: "run" } }, false],
    ["the action is renamed under a string key", {}, { name: "other" }, false],
    ["a schema differs", {}, { options: { success: Schema.Int } }, false],
    ["the version differs", {}, { options: { implementationVersion: "2" } }, false],
    ["the input differs and the key is constant", {}, { input: 1 }, false],
    ["the environment differs", {}, { layers: ["other"] }, false],
    ["the boundary differs", {}, { options: { fileBoundary: hard("a") } }, false],
    ["there is no key", { options: { idempotencyKey: undefined } }, { options: { idempotencyKey: undefined } }, false],
    ["the action is not sealed", { options: { tier: "irreversible" } }, { options: { tier: "irreversible" } }, false]
  ])("after a restart, when %s", async (_, first, second, isReused) => {
    const [world, { runOn }] = [await makeWorld(), counter()]
    expect([await runOn(world, first), await runOn(world, second)]).toEqual([1, isReused ? 1 : 2])
  })

  it("is used only under an environment, be that beside the flows, beneath the engine or around one call", async () => {
    const twice = (place: (flows: Layer.Layer<never, never, any>) => Layer.Layer<any>) => {
      const { flow, layer } = counter().compose()
      return Effect.runPromise(Effect.provide(Effect.all([flow.execute({}), flow.execute({})]), place(layer)))
    }
    expect(await twice((flows) => Layer.provideMerge(flows, Engine.layerMemory) as never)).toEqual([1, 2])
    expect(
      await twice((flows) => Layer.provideMerge(Layer.merge(flows, environment()), Engine.layerMemory) as never)
    ).toEqual([1, 1])
    expect(
      await twice((flows) => Layer.provideMerge(flows, Layer.provide(Engine.layerMemory, environment())) as never)
    ).toEqual([1, 1])

    const { flow, layer } = counter().compose()
    const engine = await (await makeWorld()).start(layer, { unhosted: true })
    const under = (name: string) => Effect.provide(flow.execute({}), environment(name))
    expect(await engine.run(Effect.all([under("a"), under("b"), flow.execute({}), under("a")]))).toEqual([1, 2, 3, 1])
  })

  it("serves runs that a host starts, under an environment that is merged beside the flows", async () => {
    const world = await makeWorld()
    const engine = await world.start(Layer.merge(counter().compose().layer, environment()))
    for (const id of ["one", "two"]) {
      await engine.run(engine.control.start({ flow: "flow", payload: {}, id }, operator))
      await engine.reaches(id, "completed")
    }
    const { steps, nodes } = await world.history("two")
    expect([...steps.values()][0]!.attempts).toMatchObject([{ data: { ok: true, cached: true } }])
    expect(nodes.get("root.flow")).toBe("clean")
  })

  it("serves a result until it is as old as the ttl, and then replaces it", async () => {
    const [world, { runOn }] = [await makeWorld(), counter()]
    const after = (millis: number) => world.advance(millis).then(() => runOn(world, { policy: { ttlMs: 1_000 } }))
    expect([await after(0), await after(999), await after(1), await after(999)]).toEqual([1, 1, 2, 2])
  })

  it("never takes a run's own record from it, and keeps no failure", async () => {
    const world = await makeWorld()
    const results = inTurn(Effect.fail("no"), Effect.succeed("first"), Effect.succeed("second"))
    const cached = step("cached", results, { tier: "sealed", idempotencyKey: "key" })
    const body = Node.bindPlanned(cached.node, (value) =>
      Node.andThen(WaitFor.action.call({ name: "go" }), Node.succeed(value))
    )
    const flow = flowOf(body, cached)
    const engine = await world.start(Layer.provide(flow.layer, environment()))
    const park = (id: string) => engine.run(flow.start(id)).then(() => engine.rests(id))
    expect(await park("failed")).toMatchObject({ status: "failed" })
    await park("source")
    await park("hit")
    await world.client.cacheEntry.deleteMany()
    await park("later")
    await engine.run(engine.control.signal("hit", "go", null, operator))
    expect(await engine.run(flow.result("hit"))).toBe("first")
  })

  it("keeps a result's secrets masked, even for a reader whose schema has none", async () => {
    const world = await makeWorld()
    const Token = Action.make("token", { payload: {}, success: Schema.RedactedFromValue(Schema.String), ...objectKey })
    const secret = { layer: Token.toLayer(() => Effect.succeed(Redacted.make("hush"))) }
    const plain = step("plain", Effect.die("ran"), { tier: "sealed", ...objectKey })
    const flow = flowOf(Node.andThen(Token.call({}), plain.node), secret, plain)
    await (await world.start(Layer.provide(flow.layer, environment()))).run(flow.result())
    const [, hit] = (await world.history("run")).steps.values()
    expect(hit!.attempts).toMatchObject([{ data: { cached: true, exitMasks: [["value"]] } }])
  })
})

describe("a cached step with files", () => {
  const building = async () => {
    const world = await worldOnDisk()
    const state = { source: "v1", builds: 0, logged: [] as Array<unknown> }
    const prepare = step(
      "prepare",
      Effect.suspend(() =>
        Effect.all(
          ["src/a", "site/old", "tmp", "js/own.js"].map((path) => append(path, state.source)),
          { discard: true }
        )
      )
    )
    const outputs = Effect.all(
      [
        inWorkspace((at) => ["site", "tmp"].forEach((path) => fs.rmSync(`${at}/${path}`, { recursive: true }))),
        ...["app.bin", "js/a.js", "notes.md", "site/index"].map((path) => append(path, `built ${path}`)),
        inWorkspace((at) => (fs.mkdirSync(`${at}/site/empty`), fs.symlinkSync("index", `${at}/site/home`))),
        Effect.sync(() => state.builds++)
      ],
      { discard: true }
    )
    const writeSet = hard(
      "app.bin",
      { _tag: "Glob", include: ["js/*.js"], exclude: ["js/own.js"] },
      Action.Filegroup.make("docs", ["*.md"]),
      { _tag: "TreeArtifact", path: "site" }
    )
    const fileBoundary = { ...writeSet, readSet: ["src/**"], removes: ["tmp"] }
    const build = step("build", outputs, { tier: "sealed", idempotencyKey: "build", fileBoundary })
    const last = step("look", look, { tier: "sealed" })
    const flow = flowOf(Node.andThen(prepare.node, Node.andThen(build.node, last.node)), prepare, build, last)
    const logger = Logger.layer([Logger.make(({ message }) => void state.logged.push(message))])
    const run = async (id: string) => {
      const engine = await world.start(Layer.provide(flow.layer, Layer.merge(environment(), logger)))
      return engine.run(flow.result(id)).finally(engine.stop)
    }
    return { world, state, run }
  }

  it("has its declared outputs restored in another run, until what it reads changes", async () => {
    const { state, run } = await building()
    const built = await run("one")
    expect(built).toMatchObject({ "site/home": "-> index", "site/empty/": null })
    expect(await run("two")).toEqual(built)
    expect(state.builds).toBe(1)
    state.source = "v2"
    await run("three")
    expect(state.builds).toBe(2)
  })

  it.each([
    ["result", ({ client }: World) => client.cacheEntry.updateMany({ data: { result: "{}" } })],
    ["output", ({ client }: World) => client.cacheFile.updateMany({ data: { content: new Uint8Array([1]) } })],
    ["list of files", ({ client }: World) => client.cacheFile.deleteMany()]
  ])("runs again when its cached %s is damaged, and the entry is replaced", async (_, damage) => {
    const { world, state, run } = await building()
    const built = await run("one")
    await damage(world)
    expect([await run("two"), await run("three")]).toEqual([built, built])
    expect(state.builds).toBe(2)
    expect(state.logged.flat()).toEqual([expect.any(Engine.CacheCorruptionDetected)])
  })
})
