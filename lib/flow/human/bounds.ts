/** The durable JSON boundary: what may be stored as an answer or a schema, whatever the question. */
import { isPlainObject, jsonBytes, kindOf } from "../../plan/values.ts"
import * as limits from "./limits.ts"
import { describe, type Path, type Problem } from "./problem.ts"

/** Whether a text, written as JSON, is larger than a limit. */
export const exceeds = (text: string, bytes: number): boolean => text.length > bytes || jsonBytes(text) > bytes

/** How much JSON is allowed. */
export interface Budget {
  readonly bytes: number
  readonly nodes: number
  readonly depth: number
}

/** The first way in which a value is not plain JSON within a budget. It reads no getter, and stops at the budget. */
export const findExcess = (root: unknown, budget: Budget): Problem | undefined => {
  let bytes = 0
  let nodes = 0
  const enclosing = new Set<unknown>()

  const spend = (size: number): Problem | undefined =>
    (bytes += size) > budget.bytes ? { path: [], message: `Too large: the limit is ${budget.bytes} bytes.` } : undefined

  const visitMembers = (value: object, path: Path): Problem | undefined => {
    const keys = Array.isArray(value) ? undefined : Object.keys(value)
    const count = (keys ?? (value as Array<unknown>)).length
    if (count > limits.maxJsonMembers) {
      return { path, message: `Has too many entries: the limit is ${limits.maxJsonMembers}.` }
    }
    let problem = spend(Math.max(2, count + 1))
    for (let index = 0; index < count && problem === undefined; index++) {
      const key = keys?.[index] ?? index
      if (typeof key === "string" && exceeds(key, limits.maxJsonKeyBytes)) {
        return { path, message: `Has a field name that is too long: the limit is ${limits.maxJsonKeyBytes} bytes.` }
      }
      const descriptor = Object.getOwnPropertyDescriptor(value, key)
      if (descriptor?.get) return { path: [...path, key], message: "Must be a JSON value, not a getter." }
      problem = spend(typeof key === "string" ? jsonBytes(key) + 1 : 0) ?? visit(descriptor?.value, [...path, key])
    }
    return problem
  }

  const visit = (value: unknown, path: Path): Problem | undefined => {
    if (++nodes > budget.nodes) return { path: [], message: `Holds too many values: the limit is ${budget.nodes}.` }
    if (path.length > budget.depth) {
      return { path: [], message: `Nested too deeply: the limit is a depth of ${budget.depth}.` }
    }
    if (typeof value === "string" && exceeds(value, limits.maxJsonStringBytes)) {
      return { path, message: `The text is too long: the limit is ${limits.maxJsonStringBytes} bytes.` }
    }
    if (typeof value === "number" && !Number.isFinite(value)) return { path, message: "Must be a finite number." }
    if (value === null || typeof value === "string" || typeof value === "number" || typeof value === "boolean") {
      return spend(jsonBytes(value))
    }
    if (!Array.isArray(value) && !isPlainObject(value)) {
      return { path, message: `Must be a JSON value, not ${kindOf(value)}.` }
    }
    if (enclosing.has(value)) return { path, message: "Must not contain itself." }
    enclosing.add(value)
    const problem = visitMembers(value, path)
    enclosing.delete(value)
    return problem
  }

  return visit(root, [])
}

/** The bounds on every answer. */
export const answerBudget: Budget = {
  bytes: limits.maxAnswerBytes,
  nodes: limits.maxAnswerNodes,
  depth: limits.maxAnswerDepth
}

/** Why a value cannot be stored as an answer, or `undefined` if it can. */
export const checkAnswerBounds = (value: unknown): string | undefined => {
  const problem = findExcess(value, answerBudget)
  return problem && describe(problem)
}
