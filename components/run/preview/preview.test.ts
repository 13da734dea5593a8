import { expect, test } from "vitest"
import { marksOf } from "./marks.ts"
import { summaryOf } from "./words.ts"

const graph = {
  nodes: [
    { id: "charge", parent: "root", state: "failed" },
    { id: "ask", parent: "root", state: "waiting" },
    { id: "root", state: "waiting" }
  ]
}
const nodes = [
  { id: "charge", effect: "replay" },
  { id: "ask", effect: "wait" }
]

test("a replayed failure is not drawn as a success, and a group takes its most pressing mark", () => {
  const labels = [...marksOf({ nodes, graph })].map(([id, { label }]) => `${id}: ${label}`)
  expect(labels).toEqual(["charge: Failure on record", "ask: Waits", "root: Waits"])
})

test.each([
  ["parks_again", "The run would only park again. Why. 1 step replays from the record and 1 keeps waiting."],
  ["quarantined", "Nothing would run: the run would be in quarantine. Why."]
])("a summary leads with the news that a run gets nowhere: %s", (outcome, summary) => {
  expect(summaryOf({ nodes, calls: [], outcome, message: "Why." })).toBe(summary)
})
