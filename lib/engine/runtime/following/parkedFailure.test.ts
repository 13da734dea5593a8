import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import { Action, Flow } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { flowOf, id, launch, step } from "../../conformance/test-support/stage.ts"

class Declined extends Schema.TaggedError<Declined>()("Declined", {
  why: Schema.String,
  card: Schema.optional(Schema.Redacted(Schema.String))
}) {}

const Charge = Action.make("charge", { payload: {}, error: Declined })
const declining = Charge.toLayer(() => Effect.fail(new Declined({ why: "no funds", card: Redacted.make("4242") })))

const causeOf = async (body, error = Schema.Union([Declined, Schema.String])) => {
  const run = await launch(flowOf(body, "flow", { error }).annotate(Flow.SuspendOnFailure, true), {}, declining)
  await run.rests()
  await run.restart()
  const { _tag, cause } = Option.getOrThrow(await run.engine.run(run.flow.poll(id)))
  expect([_tag, Cause.hasDies(cause)]).toEqual(["Suspended", true])
  return Cause.squash(cause)
}

it("polls as the step's own error after a restart, with its secret still wrapped", async () => {
  const error = await causeOf(Charge.call({}))
  expect(error).toBeInstanceOf(Declined)
  expect(Redacted.value(error.card)).toBe("4242")
  expect(JSON.stringify(error)).not.toContain("4242")
})

it("shows no secret of an error that the flow does not declare", async () => {
  expect(await causeOf(Charge.call({}), Schema.Never)).toEqual(new Error('The step "charge" failed'))
})

it.each([
  ["a step's defect", step("die"), { message: "die" }],
  ["a throw in a map", Node.map(step("a"), () => JSON.parse("{")), { name: "SyntaxError" }],
  ["a failure in the plan", Node.fail({ _tag: "Declined", why: "closed" }), new Declined({ why: "closed" })],
  [
    "the failure of a catch's arm",
    Node.catch(step("fail"), { onFailure: () => step("die later") }),
    { message: "die later" }
  ]
])("polls as %s", async (_, body, expected) => {
  expect(await causeOf(body)).toMatchObject(expected)
})
