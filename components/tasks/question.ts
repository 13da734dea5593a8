import { problems } from "../../lib/flow/human/validate.ts"
import type { Task } from "../../lib/api/client.ts"
import { type Shape, shapeOf } from "../form/shape.ts"
import type { Check } from "../form/useValueForm.ts"

type Question = Pick<Task, "kind" | "options" | "schema">

export const answerShape = ({ kind, options = [], schema = true }: Question): Shape => {
  if (kind === "ask") return { kind: "text", format: "multiline" }
  return kind === "select" ? { kind: "choice", options } : shapeOf(schema)
}

/** The verdict of `HumanTask.validate`, with a path for each message. */
export const answerCheck =
  (question: Question): Check =>
  (value) =>
    problems(value, question)

/** Whether any field of the answer is typed out of sight, and so must not be kept in a draft. */
export const asksForSecret = ({ schema = true }: Question) => JSON.stringify(schema).includes('"format":"password"')
