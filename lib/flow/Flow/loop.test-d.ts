import * as Schema from "effect/Schema"
import { expectTypeOf, it } from "vitest"
import { Node } from "../../plan/index.ts"
import { Action, Flow } from "../index.ts"

const Reply = Schema.Union([
  Schema.Struct({ kind: Schema.Literal("done"), answer: Schema.String }),
  Schema.Struct({ kind: Schema.Literal("tool"), tool: Schema.String })
])
const Think = Action.make("think", { payload: { notes: Schema.Array(Schema.String) }, success: Reply })
const UseTool = Action.make("tool", { payload: { tool: Schema.String }, success: Schema.String })

const shape = { payload: { goal: Schema.String, notes: Schema.Array(Schema.String) }, success: Schema.String }

const Agent = Flow.loop("agent", {
  ...shape,
  defaults: { notes: [] },
  maxRounds: 20,
  body: ({ notes }, { again, done }) =>
    Node.branch(Think.call({ notes }), {
      if: (reply) => reply.kind === "done",
      then: ({ answer }) => done(answer),
      else: ({ tool }) =>
        Node.steps()
          .step("result", () => UseTool.call({ tool }))
          .return(({ result }) => again({ notes: [...notes, result] }))
    })
})

it("infers what a loop needs, and lets a caller leave out its defaults", () => {
  type Needs = Action.Requirement<"think"> | Action.Requirement<"tool">
  expectTypeOf<Flow.Requirements<typeof Agent>>().toEqualTypeOf<Needs>()
  expectTypeOf(Agent.call({ goal: "Go" })).toEqualTypeOf<Node.Node<string, never, Needs>>()
  Agent.child({ goal: "Go", notes: ["one"] })
  // @ts-expect-error It has no default.
  Agent.child({ notes: [] })
})

it("refuses the common slips", () => {
  // @ts-expect-error There is no such field.
  Flow.loop("a", { ...shape, body: (_, { again }) => again({ note: [] }) })
  // @ts-expect-error The result is a string.
  Flow.loop("a", { ...shape, body: (_, { done }) => done(1) })
  // @ts-expect-error The default does not fit.
  Flow.loop("a", { ...shape, defaults: { goal: 1 }, body: (_, { again }) => again() })
  // @ts-expect-error There is no such field.
  Flow.loop("a", { ...shape, defaults: { gaol: "" }, body: (_, { again }) => again() })
})
