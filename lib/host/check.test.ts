import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { expect, test } from "vitest"
import { makeWorld, operator } from "../engine/test-support/world.ts"
import { inspectDatabase } from "../store/database/inspect.ts"
import { scratch } from "../store/database/test-support/databases.ts"
import { newSchemaName, onPostgres, scratchSchema, urlOfSchema } from "../store/database/test-support/postgres.ts"
import { layerOverDatabase } from "../engine/layer.ts"
import { layerMemoryDatabase } from "../store/database/Database.ts"
import { loadedOnce } from "./flowsSource.ts"
import { checkDeploy } from "./check.ts"
import { asWords } from "./checkReport.ts"
import { asJson } from "./terminal.ts"
import { loadFlowsFile } from "./flowsFile.ts"

const emptyDatabase = () => (onPostgres ? scratchSchema() : `file:${join(scratch(), "test.db")}`)

const fileOf = (source) => {
  const path = join(scratch(), "flows.ts")
  const opening = `
    import { Effect, Layer, Schema } from "effect"
    import { Action, Flow, Interpreter, WaitFor } from "signalbox"
    import { Node } from "signalbox/plan"
    const flow = (tag, body, payload = {}) => Flow.make(tag, { payload, success: Schema.Any, error: Schema.Any, body })
    const Pay = Action.make("Pay", { payload: { cents: Schema.Int }, tier: "irreversible" })
    const Mail = Action.make("Mail", { payload: {} })
    const go = WaitFor.action.call({ name: "go" })
    const layerOf = (...flows) => Layer.mergeAll(Pay.toLayer(() => Effect.void), ...flows.map((one) => Interpreter.layer(one)))`
  writeFileSync(path, `${opening}\n${source}`)
  return path
}

const version = (cents, more) =>
  fileOf(`
    const Child = flow("child", () => go)
    export default layerOf(flow("order", () => Node.andThen(Pay.call({ cents: ${cents} }), go)), flow("parent", () => Child.child({})), ${more})`)

const check = (file, url, onProgress = () => undefined, isNamed = true) =>
  Effect.runPromise(Effect.scoped(checkDeploy(file, { url, isNamed }, onProgress)))

test("it fails for a body that tests a placeholder, even behind a rare payload, and for two flows of one name", async () => {
  const file = fileOf(`
    const decide = (yes) => (yes ? Pay.call({ cents: 1 }) : Node.succeed("no"))
    const rare = ({ code }) => code !== "x7-rare" ? go : Node.bindPlanned(go, (answer) =>
      answer.ok ? Pay.call({ cents: 2 }) : go)
    const other = flow("always", () => go)
    export default layerOf(
      flow("always", () => Node.bindPlanned(go, decide)),
      flow("rare", rare, { code: Schema.String }),
      flow("parent", () => other.child({})))`)
  const report = await check(file, emptyDatabase(), undefined, false)
  const lineOf = (text) =>
    readFileSync(file, "utf8")
      .split("\n")
      .findIndex((line) => line.includes(text)) + 1
  expect(report).toMatchObject({ ok: false, unplanned: [] })
  expect(report.refused).toEqual([
    { flow: "always", message: expect.stringContaining(`\`yes\` at ${file}:${lineOf("const decide")}.`) },
    { flow: "rare", message: expect.stringContaining(`\`answer.ok\` at ${file}:${lineOf("answer.ok")}.`) },
    { flow: "parent", message: expect.stringContaining('Two different flows are named "always"') }
  ])
  expect(asWords(report)).toContain("Plans that are refused:\n  always: The body")

  const twice = fileOf(`export default layerOf(flow("report", () => go), flow("report", () => Mail.call({})))`)
  await expect(check(twice, emptyDatabase(), undefined, false)).rejects.toThrow(
    'Two different flows are named "report"'
  )
})

test("two flows of one name that meet only as children fail the check, and refuse the start", async () => {
  const file = fileOf(`
    const [sales, costs] = [flow("report", () => go), flow("report", () => Mail.call({}))]
    export default layerOf(flow("weekly", () => sales.child({})), flow("monthly", () => costs.child({})))`)
  const message = 'Two different flows are named "report"'
  const { refused } = await check(file, emptyDatabase(), undefined, false)
  expect(refused).toEqual([{ flow: "monthly", message: expect.stringContaining(message) }])

  const start = Effect.gen(function* () {
    yield* Effect.asVoid((yield* loadedOnce(file))(yield* Layer.makeMemoMap, yield* Effect.scope))
  })
  const engine = Layer.provide(layerOverDatabase({ isHosted: true }), layerMemoryDatabase)
  await expect(Effect.runPromise(Effect.provide(Effect.scoped(start), engine))).rejects.toThrow(message)
})

test("beside a running engine, it groups the runs that new code would hold up, and changes nothing", async () => {
  const [url, before] = [emptyDatabase(), version(100, `flow("old", () => go)`)]
  const world = await makeWorld(url)
  const engine = await world.start((await Effect.runPromise(loadFlowsFile(before))).layer)
  const odd = "ord\u202Eer-2"
  for (const [id, flow] of [
    ["order-1", "order"],
    [odd, "order"],
    ["done", "order"],
    ["old-1", "old"],
    ["parent-1", "parent"]
  ]) {
    await engine.run(engine.control.start({ id, flow, payload: {} }, operator))
    await engine.rests(id)
  }
  await engine.run(engine.control.signal("done", "go", 1, operator))
  await engine.reaches("done", "completed")
  await engine.until(async () => (await world.client.run.count({ where: { status: "suspended" } })) === 5)
  const everyRow = () =>
    Promise.all(["run", "entry", "wait", "quarantine"].map((table) => world.client[table].findMany()))
  const rows = await everyRow()

  const progress = []
  expect(await check(before, url, (done, total) => progress.push([done, total]))).toMatchObject({
    ok: true,
    groups: []
  })
  expect(progress.at(-1)).toEqual([5, 5])
  const after = version(200, "")
  const report = await check(after, url)
  expect(await everyRow()).toEqual(rows)
  expect(report).toMatchObject({
    ok: false,
    openRuns: 5,
    groups: [
      { cause: "plan_changed", flow: "order", runs: [{ id: "order-1" }, { id: odd }] },
      { cause: "not_registered", flow: "old", runs: [{ id: "old-1", status: "suspended" }] }
    ]
  })

  await engine.stop()
  const deployed = await world.start((await Effect.runPromise(loadFlowsFile(after))).layer)
  await deployed.run(deployed.control.signal("order-1", "go", 1, operator))
  await deployed.reaches("order-1", "quarantined")
  expect(await world.quarantines("order-1")).toMatchObject([{ message: report.groups[0].message }])
})

test("its connection cannot write", async () => {
  const url = emptyDatabase()
  await makeWorld(url)
  const write = Effect.flatMap(inspectDatabase(url), ({ client }) =>
    Effect.promise(() => client.setting.create({ data: { name: "a", value: "b" } }))
  )
  await expect(Effect.runPromise(Effect.scoped(write))).rejects.toThrow(/read-?only/)
})

test("with no database it finds missing implementations, in arms and children too, and creates nothing", async () => {
  const path = join(scratch(), "absent", "test.db")
  const file = fileOf(`
    const Child = flow("child", () => Mail.call({}))
    const sometimes = ({ isUrgent, parts }) => isUrgent ? Mail.call({}) : Node.all({ ...Array.from({ length: parts }, () => go) })
    export default layerOf(
      flow("sometimes", sometimes, { isUrgent: Schema.Boolean, parts: Schema.Number }),
      flow("parent", () => Child.child({})),
      flow("broken", () => { throw new Error("no") })
    )`)
  expect(await check(file, `file:${path}`, undefined, false)).toMatchObject({
    ok: false,
    database: { found: false },
    unimplemented: [
      { flow: "sometimes", action: "Mail" },
      { flow: "child", action: "Mail" }
    ],
    unplanned: ["broken"]
  })
  expect(existsSync(join(path, ".."))).toBe(false)
})

test("a database that was named, and in which Signalbox has never run, does not pass", async () => {
  const url = onPostgres ? urlOfSchema(newSchemaName()) : emptyDatabase()
  await expect(check(version(1, ""), url)).rejects.toThrow("There is no Signalbox database at")
})

test.skipIf(onPostgres)("a database of an earlier version is checked, and its file stays the same", async () => {
  const fixtures = join(import.meta.dirname, "../engine/fixtures")
  const path = join(scratch(), "old.db")
  copyFileSync(join(fixtures, "0001_initial.db"), path)
  const bytes = readFileSync(path)
  const report = await check(version(1, ""), `file:${path}`)
  expect(report.database.pendingMigrations).toContain("0002_production")
  expect(report.groups.map(({ cause }) => cause)).toContain("not_registered")
  expect(readFileSync(path).equals(bytes)).toBe(true)
})

test("users' text stays text in both forms of the report", () => {
  const id = "a\u009B31m\u202E\u{E0041}"
  const database = { name: "test.db", found: true, pendingMigrations: [] }
  const groups = [{ cause: "plan_changed", flow: "f", message: "\u001B[2J\nThe check passed.", runs: [{ id }] }]
  const report = {
    ok: false,
    file: "f.ts",
    flows: 1,
    openRuns: 1,
    unimplemented: [],
    refused: [],
    unplanned: [],
    database,
    groups
  }
  expect(asWords(report)).toContain("  f: \\u001b[2J\\u000aThe check passed.\n    a\\u009b31m\\u202e\\udb40\\udc41\n")
  expect(asJson(report)).toMatch(/^[\n -~]+$/)
  expect(JSON.parse(asJson(report))).toEqual(report)
})
