import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import { type Effects, Node } from "../../plan/index.ts"
import * as Action from "../Action/index.ts"
import * as Flow from "../Flow/index.ts"
import * as Graph from "../Graph.ts"
import { flowOf, step } from "./test-support/declarations.ts"

const envelope = { reads: ["src/**"], writes: ["out/**"], mode: "hermetic", onConflict: "serialize" } as const
const limited = (fields: Partial<Effects.Declaration>, body: () => Node.Any = step) =>
  flowOf("inner", body, { effects: { ...envelope, ...fields } })
const reportsOn = (node: Node.Any) =>
  Graph.build(flowOf("outer", () => node, { effects: { ...envelope, tier: "compensable" } })).diagnostics.map(
    ({ code, path }) => [code, ...path].join(" ")
  )

const Pay = Action.make("pay", { payload: {}, tier: "irreversible" })
const Write = Action.make("write", {
  payload: { path: Schema.String },
  fileBoundary: ({ path }) => ({ readSet: [{ path: "src/a", digest: "1" }], writeSet: [path], boundaryMode: "hard" })
})
const removing = { reads: [], writes: [], removes: ["src/a"], boundaryMode: "hard" } as const

it.each<[string, Node.Any, Array<string>]>([
  ["a narrower flow", limited({ reads: ["src/a/**"], tier: "sealed" }).call({}), []],
  ["a wider flow", limited({ writes: ["src/a"] }).call({}), ["effect_outside_envelope src/a"]],
  ["a wider child", limited({ reads: ["**"] }).child({}), ["effect_outside_envelope **"]],
  ["a wider next round", limited({ reads: ["**"] }).to({}), []],
  ["a looser mode", limited({ mode: "expected" }).call({}), ["effect_mode_widening"]],
  ["a higher tier", limited({ tier: "irreversible" }).call({}), ["effect_tier_widening"]],
  ["an action's tier, through a flow with none", limited({}, () => Pay.call({})).call({}), ["effect_tier_widening"]],
  ["a boundary inside it", Write.call({ path: "out/a" }), []],
  ["a boundary outside it", flowOf("bare", () => Write.call({ path: "a" })).call({}), ["effect_outside_envelope a"]],
  [
    "a removal",
    flowOf("rm", step).annotate(Flow.EffectsDeclaration, removing).call({}),
    ["effect_outside_envelope src/a"]
  ]
])("checks %s against the envelope around it", (_, node, reports) => {
  expect(reportsOn(node)).toEqual(reports)
})

it("sets no limit without an envelope, and shows a call's files", () => {
  const graph = Graph.build(Node.all({ write: Write.call({ path: "a" }), pay: Pay.call({}) }))
  expect(Graph.drafts(graph)[0]?.effects).toEqual({ reads: ["src/a"], writes: ["a"], boundaryMode: "hard" })
})

const nestedGrants = (capabilities?: Array<string>, inner?: Array<string>) =>
  Graph.build(flowOf("outer", () => flowOf("inner", step, { capabilities: inner }).call({}), { capabilities }))

it.each([
  [["net:get:a", "fs:read:a"], undefined, ["fs:read:a", "net:get:a"]],
  [undefined, ["fs:read:a"], ["fs:read:a"]],
  [["fs:read:a"], [], []],
  [[], ["fs:read:a"], []],
  [["fs:read:src/**"], ["fs:read:src/a", "fs:write:src/a", "fs:read:src/../a"], ["fs:read:src/a"]],
  [["fs:*:a"], ["fs:read:*"], ["fs:read:a"]],
  [["*"], ["net:get:https://example.com"], ["net:get:https://example.com"]]
])("narrows the grant %j by %j", (outer, inner, effective) => {
  expect(nestedGrants(outer, inner).nodes[0]?.capabilities).toEqual(effective)
})

it("only advises of a capability outside the grant", () => {
  const graph = nestedGrants(["fs:read:a"], ["fs:read:a", "fs:write:a"])
  expect(graph.diagnostics).toMatchObject([
    { code: "capability_outside_grant", node: "root.flow", path: ["fs:write:a"] }
  ])
  expect(Graph.drafts(graph)).toHaveLength(3)
})

it("keeps the ceilings of earlier rounds, without repeating them", () => {
  const Round = flowOf("round", step, { capabilities: ["fs:read:a", "fs:write:a"] })
  const next = (capabilityCeilings: Graph.GraphNode["capabilityCeilings"]) =>
    Graph.build(Round, {}, { capabilityCeilings }).nodes[0]!
  const second = next([["fs:read:*"]])
  expect(second.capabilities).toEqual(["fs:read:a"])
  expect(next(second.capabilityCeilings).capabilityCeilings).toEqual([["fs:read:*"], ["fs:read:a", "fs:write:a"]])
})
