import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Node } from "../../plan/index.ts"
import { Action, Flow, Graph } from "../index.ts"

const Row = Schema.Struct({ id: Schema.String, isVip: Schema.Boolean, note: Schema.optional(Schema.String) })
const rows = Action.make("rows", { payload: {}, success: Schema.Array(Row) }).call({})
const Use = Action.make("use", { payload: { value: Schema.Any } })
const use = (value) => Use.call({ value })
const over = (build, options?) => () => Graph.build(Node.bindPlanned(rows, (all) => Node.forEach(all, build, options)))

it("has one template, whatever the length of its list", () => {
  const { nodes } = Graph.build(Node.forEach(Array.from({ length: 1_000 }), (item, index) => use({ item, index })))
  expect(nodes.map(({ id }) => id)).toEqual(["root.list", "root.each", "root"])
})

describe("names a mistake", () => {
  const Other = Flow.make("other", { payload: {}, body: () => use(1) })
  it.each([
    [over(use, { concurrency: 0 }), "a whole number of 1 or more, not 0"],
    [over(use, { concurrency: 1.5 }), "not 1.5"],
    [over(use, { concurrency: Number.NaN }), "not NaN"],
    [over(use, { concurrency: "3" }), 'not "3"'],
    [over(use, { onError: "skip" }), '"fail" or "collect", not "skip"'],
    [over(use, { concurency: 3 }), 'has no option "concurency"'],
    [over(use, 3), "takes its options as { concurrency, onError }"],
    [over(use(1)), "needs a function that builds one item"],
    [over((row) => row.id), "built a planned value, not a node"],
    [over(async () => use(1)), "built a promise"],
    [() => Node.forEach(new Set([1]) as never, use), "needs an array, or a placeholder for one, but was given Set"],
    [over(() => Flow.done(1)), "has a Flow.done"],
    [over(() => Flow.park("why")), "has a Flow.park"],
    [over(() => Other.to({})), 'hands off to "other"']
  ])("%#", (build, message) => expect(build).toThrow(message))

  it("but lets a called flow end itself", () => {
    const Early = Flow.make("early", { payload: {}, success: Schema.Int, body: () => Flow.done(1) })
    expect(over(() => Early.call({}))).not.toThrow()
  })
})

describe("a test of a placeholder", () => {
  const pick = (flag) => (flag ? use(1) : use(2))
  it.each([
    ["the item", (row) => (row.isVip ? use(1) : use(2))],
    ["a field taken from it", ({ id }) => (id === "a" ? use(1) : use(2))],
    ["the index", (_, index) => (index === 0 ? use(1) : use(2))],
    ["the item in a helper", (row) => pick(row.isVip)],
    ["the item in an inner loop", (row) => Node.forEach([1], () => (row.isVip ? use(1) : use(2)))]
  ])("is refused for %s", (_, build) => expect(over(build)).toThrow("tests or computes on a placeholder"))

  it("is not found in a builder that only passes them on", () => {
    const compact = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined))
    const Note = Action.make("note", { payload: { id: Schema.String, note: Schema.optional(Schema.String) } })
    expect(over((row) => Note.call(compact({ id: row.id, note: row?.note }) as never))).not.toThrow()
    expect(over((row, index) => Node.when(row.isVip, () => use(Node.text`${index}: ${row.id}`)))).not.toThrow()
  })
})
