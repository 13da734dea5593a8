/** The pure work of a walk: what a node makes of the values that reach it. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { isNode } from "../../plan/makeNode.ts"
import { resolve } from "../../plan/template.ts"
import { kindOf } from "../../plan/values.ts"
import { failureSchemaOf } from "../builtInErrors.ts"
import { construct, jsonCodec, unfitPayload } from "../codec.ts"
import { isOutcome, markOutcome } from "../Flow/outcome.ts"
import type { GraphNode } from "../graph/model.ts"
import { armTakes } from "./armTakes.ts"
import { InterpreterError } from "./errors.ts"

export const attempt = <A>(compute: () => A): Exit.Exit<A> => {
  try {
    return Exit.succeed(compute())
  } catch (defect) {
    return Exit.die(defect)
  }
}

/** The build cannot check a payload that has planned values in it, so the walk does, once they are real. */
export const checkInlinePayload = ({ ast }: GraphNode, payload: unknown): void => {
  if (ast._tag !== "FlowCall") return
  const checked = Effect.runSync(Effect.result(construct(ast.flow.payloadSchema, payload)))
  if (checked._tag === "Failure") throw unfitPayload(`the flow "${ast.flow._tag}"`, checked.failure)
}

/** The fields that a node's input reads and finds nothing in, as its author wrote them. */
export const missingFields = ({ input, reads }: GraphNode, valueOf: (id: string) => unknown): ReadonlyArray<string> => {
  const names = (input?.references ?? []).flatMap((reference) => {
    const value = attempt(() => resolve({ root: { _tag: "Reference", reference }, references: [reference] }, valueOf))
    if (Exit.isSuccess(value) && value.value !== undefined) return []
    const producer = reads.find((read) => (read.original ?? read).id === reference.node)
    return [...(producer?.role === "step" ? [producer.name] : []), ...reference.path].join(".") || []
  })
  return [...new Set(names)]
}

/** How a Succeed or a Fail settles, given its input. */
export const constantExit = ({ ast }: GraphNode, input: unknown): Exit.Exit<unknown, unknown> => {
  if (ast._tag !== "Succeed") return Exit.fail(input)
  return Exit.succeed(ast.outcome ? markOutcome(input as object) : input)
}

/** The error that a Catch recovers from, in its declared type. Defects, interruptions and refusals are never recovered. */
export const caught = (schema: Schema.Top | undefined, cause: Cause.Cause<unknown>): Option.Option<unknown> => {
  if (Cause.hasDies(cause) || Cause.squash(cause) instanceof InterpreterError) return Option.none()
  return Option.flatMap(Cause.findErrorOption(cause), (error) =>
    !schema || Schema.is(schema)(error)
      ? Option.some(error)
      : Schema.decodeUnknownOption(jsonCodec(schema) as unknown as Schema.Codec<unknown>)(error)
  )
}

/** The same for one Catch. With no schema, it passes over a built-in error that its arm could not use. */
export const caughtBy = (node: GraphNode, cause: Cause.Cause<unknown>): Option.Option<unknown> => {
  const schema = node.ast._tag === "Catch" ? node.ast.error : undefined
  return Option.filter(caught(schema, cause), (error) => {
    const builtIn = failureSchemaOf(Schema.Never, error)
    return schema !== undefined || builtIn === Schema.Never || armTakes(node, error, builtIn)
  })
}

/** What the function of a `map` or a `compute` has given. A node would be taken for a value, and never run. */
export const computedBy = ({ id }: GraphNode, value: unknown): unknown => {
  if (!isNode(value)) return value
  throw new TypeError(
    `The function of the Node.compute or Node.map at "${id}" gave a node, which would never run. ` +
      "Give a value there, and choose what to run with Node.when or Node.branch."
  )
}

/** What the `if` of a branch has given. A promise or a node would always count as true. */
export const decidedBy = ({ id }: GraphNode, value: unknown): boolean => {
  if (!isNode(value) && !(value instanceof Promise)) return Boolean(value)
  throw new TypeError(
    `The "if" of the Node.branch at "${id}" gave ${isNode(value) ? "a node" : "a promise"}, not true or false. ` +
      "Do that work in an action, and decide on its result."
  )
}

/** What a loop has been given for a list. It is copied, since an item may sort the original while the loop runs. */
export const listOf = ({ id }: GraphNode, value: unknown): ReadonlyArray<unknown> => {
  if (Array.isArray(value)) return value.slice()
  throw new TypeError(`Node.forEach at "${id}" needs an array, but was given ${kindOf(value)}.`)
}

/** A nested flow's `done` ends only that flow. */
export const callResult = (call: GraphNode, value: unknown): unknown =>
  call.parent && isOutcome(value) && value._tag === "Done" ? value.value : value

/** Whether more of the plan begins once this node has succeeded. */
export const isFollowed = ({ role }: GraphNode): boolean => role === "first" || role === "subject" || role === "list"

/** Whether the parent would carry on past a `done`, a handoff or a park, as if it were a result. */
export const dropsOutcome = (child: GraphNode, value: unknown): boolean => {
  if (!isOutcome(value)) return false
  const { role, parent, ast } = child
  if (role === "source") return ast._tag === "FlowCall" && ast.mode === "inline"
  if (role === "member") return parent?.ast._tag !== "Race" || parent.ast.mode === "quorum"
  return isFollowed(child)
}
