import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import { expect, onTestFinished, test } from "vitest"
import * as Exit from "effect/Exit"
import { makeWorld, operator } from "../engine/test-support/world.ts"
import * as signalbox from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { Sources } from "./dev/Sources.ts"
import { loadFlowsFile, orExplain } from "./flowsFile.ts"
import { reloadFlows } from "./flowsSource.ts"
import { makeProject } from "./test-support/project.ts"

// The files get the library of this test's engine, and not the built one.
Object.assign(globalThis, { library: { ...signalbox, Node, Effect, Layer, Schema } })

const actions = `const { Action, Schema } = library
export const Pay = Action.make("pay", { payload: { order: Schema.String, cents: Schema.Number, notes: Schema.optional(Schema.String) } })
export const Find = Action.make("find", { payload: {}, success: Schema.Struct({ total: Schema.Number, lines: Schema.Array(Schema.Struct({ cents: Schema.Number })), buyer: Schema.Struct({ name: Schema.String }) }) })
export const Any = Action.make("any", { payload: {}, success: Schema.Record(Schema.String, Schema.Number) })
export const Absent = Action.make("absent", { payload: {} })
export const payAll = (id) => Pay.call({ order: id })
export const Ask = Action.make("ask", { payload: {}, success: Schema.Array(Schema.Union([Schema.Struct({ args: Schema.Struct({ cents: Schema.Number }) }), Schema.Struct({ problem: Schema.String }), Schema.String])) })`

/** The body begins on line 5, and `more` is on line 3. */
const flows = (body: string, more = "") => `import { Absent, Any, Ask, Find, Pay, payAll, Refnd } from "./actions.ts"
const { Effect, Flow, Interpreter, Layer, Node, Schema, WaitFor } = library
${more}
const flow = Flow.make("refund", { payload: { order: Schema.String, items: Schema.Array(Schema.Number) }, success: Schema.Any, error: Schema.Any,
  body: ${body} })
export default Layer.mergeAll(Interpreter.layer(flow), ...[Pay, Find, Any, Ask].map((action) => action.toLayer(() => Effect.void)))`

const develop = async () => {
  const [world, project, scope] = [await makeWorld(), makeProject({ "actions.ts": actions }), Scope.makeUnsafe()]
  const engine = await world.start(Layer.empty)
  onTestFinished(() => Effect.runPromise(Scope.close(scope, Exit.void)))
  const save = (body: string, more?: string) => {
    project.save({ "flows.ts": flows(body, more) })
    return loadFlowsFile(project.path("flows.ts"), new Sources()).pipe(
      Effect.flatMap((file) => orExplain(file, reloadFlows(file.layer))),
      Effect.match({
        onSuccess: () => "loaded",
        onFailure: ({ message }) => message.replaceAll(project.path("/"), "")
      }),
      Scope.provide(scope),
      engine.run
    )
  }
  return { engine, save }
}

const child = (body: string) => `const Child = Flow.make("child", { payload: { id: Schema.String }, body: ${body} })`

const onCall = (arm: string) =>
  `({ order }) => Node.forEach(Ask.call({}), (call) => Node.branch(call, { if: () => true, then: ${arm}, else: () => Find.call({}) }))`

/** `last` reads the result of `node` as `it`. */
const handedOn = (node: string, last: string) =>
  `({ order, items }) => Node.steps().step("found", () => Find.call({})).step("it", ({ found }) => ${node}).return(({ it }) => ${last})`

const loop = (body: string) => `const Loop = Flow.loop("loop", { payload: { tries: Schema.Int }, body: ${body} })`

const slips: ReadonlyArray<readonly [body: string, told: string, more?: string]> = [
  [`({ order }) => Pay.call({ order: ordr, cents: 1 })`, `flows.ts:5: "ordr" is not defined.`],
  [`({ order }) => Pay.call({ ordr, cents: 1 })`, `flows.ts:5: "ordr" is not defined.`],
  [
    `({ order }) => order === "rare" ?\n Pay.call({ order, cents }) : Find.call({})`,
    `flows.ts:6: "cents" is not defined.`
  ],
  [`() => Node.map(Find.call({}),\n (found) => fond.total)`, `flows.ts:6: "fond" is not defined.`],
  [
    `({ order }) => Pay.call({\n ordr: order, cents: 1 })`,
    `:6: The payload of "pay" has no field "ordr". Did you mean "order"?`
  ],
  [`({ order }) => Pay.call({ order, cents: 1, note: "" })`, `has no field "note". Did you mean "notes"?`],
  [
    `() => Node.bindPlanned(Find.call({}), (it) => Pay.call({ cents: it.total }))`,
    `:5: The payload of "pay" lacks the field "order".`
  ],
  [
    `({ order }) => { const given = { ordr: order, cents: 1 }; return Pay.call(given) }`,
    `:5: The payload of "pay" has no field "ordr".`
  ],
  [`({ ordr }) => Pay.call({ order: ordr, cents: 1 })`, `:5: The flow's payload has no field "ordr".`],
  [`(given) => Pay.call({ order: given.id, cents: 1 })`, `has no field "id". Its fields are: order, items.`],
  [
    `({ order }) => Node.bindPlanned(Find.call({}), (it) =>\n Pay.call({ order, cents: it.amount }))`,
    `:6: The result of "find" has no field "amount".`
  ],
  [
    `() => Node.bindPlanned(Find.call({}), ({ buyer }) => Node.succeed({ to: buyer.nmae }))`,
    `no field "buyer.nmae". Did you mean "name"?`
  ],
  [
    `() => Node.branch(Find.call({}), { if: () => true, then: () => Find.call({}), else: () =>\n Pay.call({}) })`,
    `:6: The payload of "pay" lacks`
  ],
  [`() => Absent.call({})`, `It is declared at actions.ts:5.`],
  [`({ order }) => order === "rare" ? Absent.call({}) : Find.call({})`, `"absent" has no implementation.`],
  [`({ order }) => { const given = { order }; return Pay.call(given) }`, `lacks the field "cents".`],
  [`(given) => Pay.call({ ...given, notes: "" })`, `lacks the field "cents".`],
  [`({ order }) => Pay.call({ order, cents: "12" })`, `cannot take "12" as "cents".`],
  [
    `({ order }) => Node.steps().step("found", () => Find.call({}))\n.step("paid", ({ found }) => Pay.call({ order, cents: found.totl })).return(() => 1)`,
    `:6: The result of "find" has no field "totl".`
  ],
  [`() => Node.steps().step("found", () => Find.call({}))\n.return(({ fuond }) => fuond)`, `flows.ts:6: `],
  [
    `() => Node.steps().step("found", () => Find.call({})).step("found", () => Find.call({})).return(() => 1)`,
    `"found"`
  ],
  [`() => Node.steps().step("found", () => Find.call({}))`, `.return`],
  [`() => Node.bindPlanned(Find.call({}), (it) => Node.succeed(Node.text\`Pay \${it.totl}\`))`, `no field "totl".`],
  [
    `() => Loop.child({ tries: 0 })`,
    `:3: The next state of the loop "loop" has "trys"`,
    loop(`({ tries }, { again, done }) => tries > 1 ? done() : again({ trys: 2 })`)
  ],
  [
    `() => Loop.child({ tries: 0 })`,
    `:3: The flow's payload has no field "tires".`,
    loop(`({ tires }, { again, done }) => tires > 1 ? done() : again()`)
  ],
  [`async () => Find.call({})`, `A body cannot be async`],
  [`({ order }) => Node.undo(Find.call({}), (it) => Pay.call({ order, cents: it.totl }))`, `no field "totl".`],
  [`({ items }) => Node.forEach(items, (cents) => Pay.call({ cents }))`, `lacks the field "order".`],
  [
    `({ order }) => Node.bindPlanned(Find.call({}), ({ lines }) => Node.forEach(lines, (line) => Pay.call({ order, cents: line.cnets })))`,
    `"cnets". Did you mean "cents"?`
  ],
  [`() => Node.bindPlanned(Find.call({}), (it) => Node.forEach(it.rows, () => Find.call({})))`, `no field "rows".`],
  [onCall(`({ args }) => Pay.call({ order, cents: args.cnets })`), `no field "args.cnets". Did you mean "cents"?`],
  [
    onCall(`({ reason }) => Pay.call({ order: reason, cents: 1 })`),
    `no field "reason". Its fields are: args, problem.`
  ],
  ...[
    `Node.succeed(found)`,
    `Node.when(order === "", () => Node.succeed(found))`,
    `Node.branch(found, { if: () => true, then: (it) => Node.succeed(it), else: () => Node.fail("no") })`,
    `Node.undo(Node.succeed(found), () => Find.call({}))`,
    `Node.steps().step("again", () => Find.call({})).return(({ again }) => ({ buyer: again.buyer }))`
  ].map((node) => [handedOn(node, `Pay.call({ order: it.buyer.nmae, cents: 1 })`), `no field "buyer.nmae".`] as const),
  [
    handedOn(
      `Node.forEach(items, () => Find.call({}))`,
      `Node.forEach(it, (one) => Pay.call({ order, cents: one.totl }))`
    ),
    `no field "totl".`
  ],
  [`() => Refnd.call({})`, `flows.ts:5: "Refnd" is not exported by its module.`],
  [`() => Find.cal({})`, `flows.ts:5: "find" has no "cal".`],
  [`() => Node.andThn(Find.call({}), Find.call({}))`, `flows.ts:5: "andThn" is not exported by its module.`],
  [`() => Node.bindPlanned(Find.call({}), () => {\n Find.call({}) })`, `flows.ts:6: `],
  [`({ order }) => payAll(order)`, `actions.ts:6: The payload of "pay" lacks the field "cents".`],
  [
    `({ order }) => Child.child({ id: order })`,
    `flows.ts:3: "ids" is not defined.`,
    child(`({ id }) => Pay.call({ order: ids, cents: 1 })`)
  ],
  [
    `({ order }) => Child.child({ order })`,
    `flows.ts:5: The payload of "child" lacks the field "id".`,
    child(`() => Find.call({})`)
  ]
]

test("a save with a slip is refused, with its file and line", async () => {
  const { engine, save } = await develop()
  for (const [body, told, more] of slips) expect.soft(await save(body, more), body).toContain(told)
  expect(engine.control.flows()).toEqual([])
})

const sound: ReadonlyArray<readonly [body: string, more?: string]> = [
  [`({ order }) => { if (!order.startsWith("ord_")) throw new TypeError("No order"); return Find.call({}) }`],
  [`({ order }) => { throw new ReferenceError("Unknown order " + order) }`],
  [`({ order }) => Pay.call({ order: new URL(order).host, cents: JSON.parse(order).cents })`],
  [`({ order, items }) => Pay.call({ order: order.match(/^ord_(.+)/)[1], cents: items[0].valueOf() })`],
  [`({ order }) => table[order]()`, `const table = { ord_1: () => Find.call({}) }`],
  [`({ order }) => { switch (order) { case "ord_1": return Find.call({}) } }`],
  [`({ order }) => Pay.call({ order, ...prices[order] })`, `const prices = { ord_1: { cents: 1 } }`],
  [`({ order }) => Pay.call({ order, cents: prices[order], wider: true })`, `const prices = { ord_1: 1 }`],
  [`({ items }) => Node.race(Object.fromEntries(items.filter((n) => n > 1e6).map((n) => [n, Find.call({})])))`],
  [`({ order }) => Node.bindPlanned(Find.call({}), (it) => Pay.call({ order, cents: it["x" + order] }))`],
  [`({ order }) => Node.bindPlanned(Any.call({}), (it) => Pay.call({ order, cents: it.whatever }))`],
  [
    `({ order, memo }) => Node.bindPlanned(Find.call({}), (it) => Pay.call({ order, cents: it.buyer.name.length, notes: it.remark }))`
  ],
  [
    `({ order }) => Node.bindPlanned(Node.map(Find.call({}), () => ({ totl: 1 })), (it) => Pay.call({ order, cents: it.totl }))`
  ],
  [
    `() => { if (typeof BUILD !== "undefined") BUILD.log(); try { missing } catch {}; if (Find.hook) Find.hook(); return Find.call({}) }`
  ],
  [
    `() => { out: for (const [key, { a = undefined }] of []) break out; class A { b = 1; c() {} }; return later() }`,
    `function later() { return Find.call({}) }`
  ],
  [`make(1)`, `const make = function again(n) { return (given) => n > 0 ? again(n - 1)(given) : Find.call({}) }`],
  [`({ order }) => { const given = { order }; given.cents = 1; return Pay.call(given) }`],
  [`() => isOn ? Absent.call({}) : Find.call({})`, `const isOn = false`],
  [
    `({ order }) => Node.steps().step("found", () => Find.call({})).step("paid", ({ found }) => Node.when(Node.compute(found, (it) => it.total > 0), () => Pay.call({ order, cents: found.total }))).return((all) => all)`
  ],
  [`({ items }) => items.reduce((chain, n) => chain.step("n" + n, () => Find.call({})), Node.steps()).return(() => 1)`],
  [
    `({ order }) => Node.bindPlanned(Find.call({}), ({ lines }) => Node.forEach(lines, (line, index) => Node.undo(Find.call({}), (it) => Pay.call({ order: Node.text\`\${line.cents}\`, cents: index, notes: it.buyer.name }))))`
  ],
  [onCall(`({ args, problem, length }) => Pay.call({ order: problem, cents: args.cents, notes: length })`)],
  [
    handedOn(
      `Node.when(order === "", () => Node.succeed(found), () => Node.succeed({ totl: 1 }))`,
      `Pay.call({ order, cents: it.totl })`
    )
  ],
  [
    handedOn(
      `Node.when(order === "", () => Node.succeed(found), () => Any.call({}))`,
      `Pay.call({ order, cents: it.totl })`
    )
  ],
  [
    handedOn(`Node.succeed({ found, ...prices[order] })`, `Pay.call({ order, cents: it.cents })`),
    `const prices = { ord_1: { cents: 1 } }`
  ],
  [`() => unset ?? Find.call({})`, `let unset`]
]

test("sound code is never refused, whatever it makes of a made-up payload", async () => {
  const { save } = await develop()
  for (const [body, more] of sound) expect.soft(await save(body, more), body).toBe("loaded")
})

test("a body that throws only for an open run is refused, and the run goes on with the old code", async () => {
  const { engine, save } = await develop()
  const waiting = (first: string) => `({ order }) => {\n${first}; return WaitFor.action.call({ name: "go" }) }`
  const throwing = waiting(`if (order === "ord_17") order.trimm()`)
  await save(waiting(""))
  await engine.run(
    engine.control.start({ flow: "refund", id: "run", payload: { order: "ord_17", items: [] } }, operator)
  )
  await engine.reaches("run", "suspended")

  expect(await save(throwing)).toMatch(
    /flows.ts:6: The plan cannot be built for the open run "run": .*trimm is not a function/
  )
  expect(await save(waiting(`if (order.endsWith("_17")) return Absent.call({})`))).toMatch(/"run": .*"absent" has no/)
  await engine.run(engine.control.signal("run", "go", null, operator))
  await engine.reaches("run", "completed")
  expect(await save(throwing)).toBe("loaded")
})
