/** Checks an answer against its question. The engine, the API and the console's forms all use this one check. */
import * as Iterable from "effect/Iterable"
import * as Schema from "effect/Schema"
import { readsLeniently } from "../input/lenient.ts"
import { answerBudget, findExcess } from "./bounds.ts"
import { conform, mustBe, mustBeOneOf } from "./conform.ts"
import { describe, type Problem } from "./problem.ts"
import { type Subschema, validateSchema } from "./validateSchema.ts"

export type { Problem }

/** What a person is asked for: text, yes or no, one of the options, or JSON that fits a schema. */
export const Kind = Schema.Literals(["ask", "confirm", "select", "json"])
export type Kind = typeof Kind.Type

/** The parts of a question that decide which answers fit. Only `select` reads `options`, and only `json`, `schema`. */
export interface Request {
  readonly kind: Kind
  readonly options?: ReadonlyArray<string> | undefined
  readonly schema?: unknown
}

const maxProblems = 100

const whole = (message: string): ReadonlyArray<Problem> => [{ path: [], message }]

const find = (value: unknown, { kind, options = [], schema = true }: Request): globalThis.Iterable<Problem> => {
  const excess = findExcess(value, answerBudget)
  if (excess !== undefined) return [excess]
  switch (kind) {
    case "ask":
      return typeof value === "string" ? [] : whole(mustBe("string"))
    case "confirm":
      return typeof value === "boolean" ? [] : whole(mustBe("boolean"))
    case "select":
      if (options.length === 0) return whole("The question has no options to choose from.")
      return options.includes(value as string) ? [] : whole(mustBeOneOf(options))
    case "json": {
      const unsupported = validateSchema(schema)
      if (unsupported !== undefined) return whole(`The question's schema cannot be used. ${unsupported}`)
      return conform(value, schema as Subschema, !readsLeniently())
    }
    default:
      return whole("The question is of an unknown kind.")
  }
}

/** What is wrong with an answer, field by field, up to the first hundred problems. Empty when it fits. */
export const problems = (value: unknown, request: Request): ReadonlyArray<Problem> =>
  Array.from(Iterable.take(find(value, request), maxProblems))

/** Why an answer does not fit its question, or `undefined` if it does. */
export const validate = (value: unknown, request: Request): string | undefined => {
  const [first] = problems(value, request)
  return first && describe(first)
}
