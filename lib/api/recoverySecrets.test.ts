import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { Action, Flow, Interpreter, WaitFor } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { asAdmin, serve } from "./test-support/serve.ts"

const Secret = Schema.Redacted(Schema.String)

const everythingShown = async (box, ...more) => {
  const paths = ["", "/history", "/timeline", "/graph", ...more].map((path) => `/runs/run${path}`)
  const replies = await Promise.all(
    [...paths, "/audit"].map((path) => box.send(`/api/v1${path}`, { headers: asAdmin }))
  )
  expect(replies.filter(({ ok }) => !ok)).toEqual([])
  return (await Promise.all(replies.map((reply) => reply.text()))).join("\n")
}

test("a result that is entered for a step whose schema is not known stays masked, since it may be a secret", async () => {
  let hasBegun = false
  const execute = Effect.suspend(() => ((hasBegun = true), Effect.never))
  const mint = Action.make({ name: "Mint", tier: "irreversible", success: Schema.Struct({ key: Secret }), execute })
  const Issue = Action.make("Issue", { payload: {}, success: Schema.Int })
  const flow = Flow.make("Keys", { payload: {}, success: Schema.Int, body: () => Issue.call({}) })
  const issue = () => Effect.map(mint, ({ key }) => Redacted.value(key).length)
  const first = await serve({ flows: Layer.merge(Issue.toLayer(issue), Interpreter.layer(flow)) })
  await first.api.startRun({ flow: "Keys", id: "run", payload: {} })
  await expect.poll(() => hasBegun).toBe(true)
  const box = await first.restart()
  const [{ key }] = (await box.reaches("run", "quarantined")).unknownSteps
  await box.api.decide("run", key, { decision: "happened", result: { key: "hunter2" } })
  expect((await box.reaches("run", "completed")).result).toBe(7)
  expect(await everythingShown(box, "/node?node=root.flow")).not.toContain("hunter2")
})

test("no preview of a changed plan shows a secret, even one that no longer fits its schema", async () => {
  const flowsWith = (token, cents) => {
    const Login = Action.make("Login", { payload: { card: Secret }, success: Schema.Struct({ token }) })
    const Pay = Action.make("Pay", { payload: { card: Secret, cents: Schema.Int }, tier: "irreversible" })
    const body = ({ card }) =>
      Node.andThen(
        Node.all({ a: Login.call({ card }), b: Pay.call({ card, cents }) }),
        WaitFor.action.call({ name: "go" })
      )
    return Layer.mergeAll(
      Login.toLayer(({ card }) => Effect.succeed({ token: card })),
      Pay.toLayer(() => Effect.void),
      Interpreter.layer(Flow.make("Sale", { payload: { card: Secret }, success: Schema.Any, error: Schema.Any, body }))
    )
  }
  const first = await serve({ flows: flowsWith(Secret, 10) })
  await first.run("Sale", { card: "hunter2" }, "suspended", { id: "run" })
  const box = await first.restart({ flows: flowsWith(Schema.Int, 11) })
  await box.api.signal("run", "go", null)
  await box.reaches("run", "quarantined")
  const shown = await everythingShown(box, "/resume-preview", "/adoption-preview")
  expect(shown).toContain("result_unfit")
  expect(shown).not.toContain("hunter2")
})
