import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, it, onTestFinished } from "vitest"
import { Action, Flow, Interpreter } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { createTestEngine } from "../../../testing/index.ts"

const Pay = Action.make("pay", { payload: {}, tier: "irreversible" })

const guard = (isApproved: boolean) =>
  Node.branch(Node.succeed(isApproved), {
    if: (yes) => yes,
    then: () => Node.succeed("approved"),
    else: () => Flow.done("declined")
  })

const replaced = (node) => Node.map(node, () => "checked")

const runOf = async (body) => {
  const flow = Flow.make("refund", { payload: {}, success: Schema.Unknown, body })
  const payments: Array<string> = []
  const bank = Pay.toLayer(() => Effect.sync(() => void payments.push("paid")))
  const engine = await createTestEngine(Layer.merge(bank, Interpreter.layer(flow)))
  onTestFinished(() => engine.close())
  return { run: await engine.start(flow, {}), payments }
}

it.each([
  ["andThen", () => Node.andThen(guard(false), Pay.call({}))],
  ["bindPlanned", () => Node.bindPlanned(guard(false), () => Pay.call({}))],
  ["andThen, behind a map", () => Node.andThen(replaced(guard(false)), Pay.call({}))],
  ["bindPlanned, behind two maps", () => Node.bindPlanned(replaced(replaced(guard(false))), () => Pay.call({}))],
  [
    "andThen, behind a map in an arm",
    () => Node.andThen(Node.andThen(guard(true), replaced(guard(false))), Pay.call({}))
  ],
  ["andThen, behind a map in an all", () => Node.andThen(Node.all({ a: replaced(guard(false)) }), Pay.call({}))],
  ["all", () => Node.andThen(Node.all({ guard: guard(false) }), Pay.call({}))]
])("nothing runs after a Flow.done in the first part of %s", async (_, body) => {
  const { run, payments } = await runOf(body)
  await expect(run.result()).rejects.toThrow(/Flow.done must end its flow/)
  expect(payments).toEqual([])
})

it("the Flow.done of a called flow ends only that flow", async () => {
  const Check = Flow.make("check", { payload: {}, success: Schema.String, body: () => guard(false) })
  const { run, payments } = await runOf(() => Node.andThen(Check.call({}), Pay.call({})))
  await run.result()
  expect(payments).toEqual(["paid"])
})

it("a map may replace a Flow.done that nothing in its flow follows", async () => {
  const Check = Flow.make("check", { payload: {}, success: Schema.String, body: () => replaced(guard(false)) })
  const { run, payments } = await runOf(() =>
    Node.andThen(Node.andThen(Check.call({}), Pay.call({})), replaced(guard(false)))
  )
  expect([await run.result(), payments]).toEqual(["checked", ["paid"]])
})
