/** The step that asks a person, checks the answer, asks again if need be, and gives up at a deadline. */
import type * as Schema from "effect/Schema"
import * as Node from "../plan/Node.ts"
import { decodeGiven } from "./input/decodeGiven.ts"
import { schemasOfCallbacks } from "./input/expectedSignal.ts"

export * from "./human/answer.ts"
export { action, HumanTaskFailed, layer, tag } from "./human/ask.ts"
export * from "./human/limits.ts"
export { schemaOf } from "./human/schemaOf.ts"
export { Kind, type Problem, problems, type Request, validate } from "./human/validate.ts"
export { validateSchema } from "./human/validateSchema.ts"

/**
 * Gives an answer or a signal your own type. It accepts nothing that it would have to guess at, such as "03/04/2027"
 * for a date. An answer that does not fit is a defect. A signal that does not fit is refused, and its step waits on.
 */
export const decode =
  <S extends Schema.ConstraintDecoder<unknown>>(schema: S) =>
  <E, R>(self: Node.Node<Schema.Json, E, R>): Node.Node<S["Type"], E, R> => {
    const callback = Node.capture({}, (answer: Schema.Json) => decodeGiven(schema, answer))
    schemasOfCallbacks.set(callback, schema)
    return Node.map(self, callback)
  }
