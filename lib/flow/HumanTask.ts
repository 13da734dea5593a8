/** The step that asks a person, checks the answer, asks again if need be, and gives up at a deadline. */
import * as Schema from "effect/Schema"
import * as Node from "../plan/Node.ts"
import { jsonCodec } from "./codec.ts"

export * from "./human/answer.ts"
export { action, HumanTaskFailed, layer, tag } from "./human/ask.ts"
export * from "./human/limits.ts"
export { schemaOf } from "./human/schemaOf.ts"
export { Kind, type Problem, problems, type Request, validate } from "./human/validate.ts"
export { validateSchema } from "./human/validateSchema.ts"

/** Gives an answer your own type. An answer that the question accepts and this schema does not is a defect. */
export const decode =
  <S extends Schema.ConstraintDecoder<unknown>>(schema: S) =>
  <E, R>(self: Node.Node<Schema.Json, E, R>): Node.Node<S["Type"], E, R> =>
    Node.map(
      self,
      Node.capture({}, (answer: Schema.Json) => Schema.decodeUnknownSync(jsonCodec(schema))(answer))
    )
