import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import { Node } from "../../plan/index.ts"
import { createTestEngine } from "../../testing/index.ts"
import { Action, Flow, Interpreter, RetryPolicy } from "../index.ts"

class Declined extends Schema.TaggedError<Declined>()("Declined", { reason: Schema.String, code: Schema.Int }) {}

const Charge = Action.make("charge", {
  payload: {},
  error: Declined,
  retryPolicy: RetryPolicy.make({ initialMs: 1, factor: 1, maxMs: 1, maxAttempts: 1 })
})
const Tell = Action.make("tell", {
  payload: {
    text: Schema.optional(Schema.String),
    code: Schema.optional(Schema.Int),
    declined: Schema.optional(Declined),
    json: Schema.optional(Schema.Json)
  },
  success: Schema.String
})
const byTag = (subject) =>
  Node.branch(subject, {
    if: (error) => error._tag === "Declined",
    then: (error) => Tell.call({ text: error.reason }),
    else: () => Tell.call({})
  })

const statusWith = async (onFailure, around = (node) => node) => {
  const body = () => around(Node.catch(Charge.call({}), { onFailure }))
  const flow = Flow.make("flow", { payload: {}, success: Schema.String, body })
  const actions = [Charge.implement(() => Promise.reject(new Error("down"))), Tell.implement(() => "told")]
  const test = await createTestEngine(Interpreter.layerAll({ flows: [flow], actions }))
  const run = await test.start(flow, {})
  return run
    .result()
    .catch(() => run.error())
    .finally(() => test.close())
}

it.each([
  ["reads a field that it lacks", (error) => Tell.call({ text: error.reason })],
  ["reads one in a text", (error) => Tell.call({ text: Node.text`No: ${error.reason}` })],
  [
    "reads one by way of another node",
    (error) => Node.bindPlanned(Node.succeed({ error }), (kept) => Tell.call({ text: kept.error.reason }))
  ],
  ["reads a field that has another type", (error) => Tell.call({ code: error.code })],
  ["passes it to a schema that refuses it", (error) => Tell.call({ declined: error })],
  ["makes it a result that the flow refuses", (error) => Node.succeed(error)]
])("a built-in error passes a catch whose arm %s", async (_, arm) => {
  expect(await statusWith(arm)).toBeInstanceOf(Action.StepFailed)
})

it("and does so in an item of a loop", async () => {
  const inLoop = (node) => Node.forEach([1], () => node)
  expect(await statusWith((error) => Tell.call({ text: error.reason }), inLoop)).toBeInstanceOf(Action.StepFailed)
})

it.each([
  ["reads fields that it has", (error) => Tell.call({ text: error.message, json: error.cause })],
  ["passes it on as JSON", (error) => Tell.call({ json: error })],
  ["reads a field only once it has told the errors apart", (error) => byTag(Node.succeed(error))],
  [
    "tells them apart after a map",
    (error) =>
      Node.branch(
        Node.map(Node.succeed(error), ({ _tag }) => _tag),
        { if: (tag) => tag === "Declined", then: () => Tell.call({ text: error.reason }), else: () => Tell.call({}) }
      )
  ]
])("it is caught by an arm that %s", async (_, arm) => {
  expect(await statusWith(arm)).toBe("told")
})
