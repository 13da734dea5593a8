import { expect, test } from "vitest"
import { foldHistory } from "../../store/history.ts"
import { nodeState, stepsByNode } from "./nodeStates.ts"

const plans = new Map([["plan", { nodes: [{ segment: "root", kind: "ActionCall" }], edges: [] }]])

const step = (kind, data) => [kind, { key: "a", attempt: 1, action: "A", tier: "sealed", node: 0, ...data }]
const marked = (state) => ["nodes", [[0, state]]]
const irreversible = { tier: "irreversible" }
const nested = { key: "b", parent: "a", node: undefined, ...irreversible }

const shown = (entries, ended, undecided = []) => {
  const rows = [["round", { flow: "F" }], ["plan", { digest: "plan" }], ...entries].map(([kind, data], seq) => ({
    seq,
    kind,
    at: 0,
    data: JSON.stringify(data)
  }))
  const history = foldHistory(rows, plans)
  return nodeState({ history, ended, undecided: new Set(undecided) }, "root", stepsByNode(history).get("root"))
}

test.each([
  ["was not reached", [], "pending", "skipped"],
  ["was running", [marked("running")], "running", "skipped"],
  ["was waiting", [marked("waiting"), step("suspended")], "waiting", "skipped"],
  ["was replayed", [step("outcome", { ok: true }), marked("clean")], "replayed", "replayed"],
  ["has a success newer than its state", [marked("running"), step("outcome", { ok: true })], "built", "built"],
  ["has a failure newer than its state", [marked("running"), step("outcome", { ok: false })], "failed", "failed"],
  ["is backing off", [marked("running"), step("outcome", { ok: false, retryAt: 5 })], "waiting", "failed"],
  ["began an irreversible step", [step("started", irreversible)], "running", "unknown"],
  ["lost a race mid-effect", [step("started", irreversible), marked("skipped")], "unknown", "unknown"],
  ["finished its effect after losing", [marked("skipped"), step("outcome", { ok: true })], "built", "built"],
  ["had a nested effect", [step("started"), step("outcome", { ...nested, ok: true })], "running", "unknown"],
  ["was cleared to run again", [marked("running"), step("cleared", irreversible)], "pending", "skipped"]
])("a node that %s has one state in an open round and one in an ended round", (_, entries, open, ended) => {
  expect([shown(entries, false), shown(entries, true)]).toEqual([open, ended])
})

test("a step that waits for a person's decision is unknown", () => {
  expect(shown([marked("running"), step("started", irreversible)], false, ["a"])).toBe("unknown")
})
