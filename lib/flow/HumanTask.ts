/** The step that asks a person, checks the answer, asks again if need be, and gives up at a deadline. */
import type * as Schema from "effect/Schema"
import * as Node from "../plan/Node.ts"
import { decodeGiven } from "./input/decodeGiven.ts"

export * from "./human/answer.ts"
export { action, HumanTaskFailed, layer, tag } from "./human/ask.ts"
export * from "./human/limits.ts"
export { schemaOf } from "./human/schemaOf.ts"
export { Kind, type Problem, problems, type Request, validate } from "./human/validate.ts"
export { validateSchema } from "./human/validateSchema.ts"

/**
 * Gives an answer or a signal your own type. One that this schema does not accept is a defect, and so is one that it
 * would have to guess at, such as "03/04/2027" for a date.
 */
export const decode =
  <S extends Schema.ConstraintDecoder<unknown>>(schema: S) =>
  <E, R>(self: Node.Node<Schema.Json, E, R>): Node.Node<S["Type"], E, R> =>
    Node.map(
      self,
      Node.capture({}, (answer: Schema.Json) => decodeGiven(schema, answer))
    )
