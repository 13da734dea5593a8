import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Node } from "../../plan/index.ts"
import { stepPathOf } from "../../plan/stepNames.ts"
import { Flow, Graph } from "../index.ts"
import { flowOf, nodeAt, step } from "./test-support/declarations.ts"

const one = Node.steps().step("a", () => step())
const two = (builder) => one.step("b", builder).return(() => 1)
const idsOf = (node) => Graph.build(node).nodes.map(({ id }) => id)
const buildIn = (node) => () => Graph.build(flowOf("refund", () => node))

describe("a chain of steps", () => {
  it("gives each step an address from its name alone", () => {
    expect(idsOf(two(() => step()))).toEqual(["root.step.a", "root.step.b", "root.return", "root"])
  })

  it("is a value, so extending it twice gives two chains", () => {
    const [left, right] = [one.step("left", () => step()), one.step("right", () => step())]
    expect([left, right].map((chain) => idsOf(chain.return(() => 1))[1])).toEqual(["root.step.left", "root.step.right"])
  })

  it.each(["__proto__", "constructor", "then", "report.pdf", "0"])("takes %s for a name", (name) => {
    const graph = Graph.build(one.step(name, () => step()).return((all) => all))
    expect(nodeAt(graph, "root.return").reads.map((read) => read.name)).toEqual(expect.arrayContaining(["a", name]))
  })

  it("keeps a name with a dot apart from the address of another step's part", () => {
    const graph = Graph.build(
      one
        .step("b.map", () => step())
        .step("b", () => Node.map(step(), String))
        .return(() => 1)
    )
    expect(graph.nodes.map(({ id }) => stepPathOf(id))).toEqual(["a", "b.map", "b", "b", undefined, undefined])
  })

  it("builds 10,000 steps with no depth, and a few edges for each", () => {
    let chain = Node.steps().step("s0", () => step())
    for (let n = 1; n < 10_000; n++) chain = chain.step(`s${n}`, (earlier) => step(earlier[`s${n - 1}`]))
    const graph = Graph.build(chain.return(({ s9999 }) => s9999))
    expect(nodeAt(graph, "root.step.s9999").reads.map(({ name }) => name)).toEqual(["s9998"])
    expect(graph.edges.length).toBeLessThan(40_000)
  })

  it.each([
    ["a node that .return drops", one.return(() => void step()), /makes a node and does not return it/],
    ["a repeated name", one.step("a", () => step()).return(() => 1), /Two steps .* are named "a"/],
    ["an empty name", one.step("", () => step()).return(() => 1), /Step 2 .* needs a name/],
    ["an unknown name", two(({ c }) => step(c)), /reads "c", but there is no step of that name/],
    ["a later name", two(({ b }) => step(b)), /reads "b", which does not come before it/],
    ["a node in place of a builder", two(step()), /"b" .* needs a function/],
    ["a builder that gives nothing", two(() => {}), /"b" .* gave undefined, not a node/],
    ["an async builder", two(async () => step()), /a promise/],
    ["no end", one, /Finish it with \.return/],
    ["no end to an inner chain", two(() => one), /Finish it with \.return/],
    ["a chain as a value", one.return(() => ({ one })), /Finish it with \.return/],
    ["an arm that is a node", Node.when(true, () => step(), step()), /must be a function/]
  ])("refuses %s", (_, node, message) => {
    expect(buildIn(node)).toThrow(message)
  })
})

describe("a step's builder", () => {
  const decide = (yes) => (yes ? step("pay") : step("no"))
  const Inner = Flow.make("inner", { payload: { word: Schema.String }, body: ({ word }) => decide(word === "yes") })
  const titled = (builders) => builders.map((builder) => [String(builder).replace(/\s+/g, " "), builder])

  it.each(
    titled([
      ({ a }) => (a.approved ? step("pay") : step("no")),
      (earlier) => Node.when(earlier.a.cents > 5000, () => step()),
      ({ a }) => Node.when(!a.approved, () => step()),
      ({ a }) => Node.when(a.ok, () => decide(a.approved)),
      ({ a }) => step(`Refund ${a.total}`),
      ({ a }) => step(Node.text`${a}` === "yes"),
      ({ a }) => Inner.call({ word: Node.text`${a}` }),
      ({ a }) => Node.compute(1, (one) => one + a.cents),
      ({ a }) => Node.compute(1, () => a.cents),
      ({ ...all }) => decide(all.a),
      ({ a }) =>
        Node.steps()
          .step("inner", () => decide(a))
          .return(() => 1)
    ])
  )("is refused for %s", (_, builder) => {
    expect(buildIn(two(builder))).toThrow(/Node\.when/)
    expect(buildIn(one.return(builder))).toThrow(/Node\.compute/)
  })

  it.each(
    titled([
      ({ a }) => Node.when(a.approved, () => step(a.cents), { label: "Approved?" }),
      ({ a }) =>
        Node.when(
          Node.compute(a, (a) => a.cents > 5000),
          () => step(a)
        ),
      ({ a }) => Node.branch(a, { if: (real) => real.kind === "done", then: step, else: step }),
      (earlier) => step({ ...earlier, count: Object.keys(earlier).length }),
      (earlier) => step("b" in earlier ? earlier.b : Object.values(earlier)),
      ({ a, ...rest }) => step([a?.note, rest]),
      ({ a }) => step(Node.text`Refund ${Node.text`${a.total} to ${a.name}`}?`)
    ])
  )("is accepted for %s", (_, builder) => {
    expect(buildIn(two(builder))).not.toThrow()
  })
})

describe("a decision's label", () => {
  const decision = (options) => nodeAt(Graph.build(two(({ a }) => Node.when(a.approved, step, options))), "root.step.b")

  it("is what its author wrote, or else the condition", () => {
    expect([decision({ label: "Approved?" }).label, decision().label]).toEqual(["Approved?", "a.approved?"])
  })

  it("enters no key", () => {
    expect(decision({ label: "Approved?" }).draft).toEqual(decision({ label: "Yes?" }).draft)
  })
})
