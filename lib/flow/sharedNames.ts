/** Runs find flows and actions by name. This tells when one name has been given to two different ones. */
import * as Schema from "effect/Schema"
import type { ActionCallee, Callee, FlowCallee } from "../plan/ast.ts"
import { callbackDigest } from "../plan/callback.ts"
import { digestJson } from "../plan/digest.ts"
import type * as Flow from "./Flow/model.ts"

type Declaration = Pick<Callee, "declaredAt">

const placeOf = ({ declaredAt }: Declaration) =>
  declaredAt ? `${declaredAt.path}:${declaredAt.line}` : "a place that is not known"

/** Says that two declarations share a name, and where each is. */
export const describeSharedName = (kind: "flow" | "action", name: string, one: Declaration, other: Declaration) => {
  const [first, second] = [placeOf(one), placeOf(other)].toSorted()
  const places =
    one.declaredAt && first === second
      ? `both are made at ${first}, by code that runs more than once`
      : `one is declared at ${first}, and the other at ${second}`
  return `Two different ${kind}s are named "${name}": ${places}. Give each a name of its own, or declare it once and use that.`
}

const declared = [
  "body",
  "payloadSchema",
  "successSchema",
  "errorSchema",
  "idempotencyKey",
  "maxRounds",
  "deadline"
] as const

/** Whether two flows come from one `Flow.make`. Annotating a flow copies it, so the copies are known by what they share. */
export const isSameFlow = (one: Flow.Any, other: Flow.Any): boolean =>
  one === other || declared.every((key) => one[key] === other[key])

/** Whether two flows are one piece of source text, as those are that a function makes anew at each call. */
export const isSameSource = (one: FlowCallee, other: FlowCallee): boolean =>
  placeOf(one) === placeOf(other) && callbackDigest(one.body) === callbackDigest(other.body)

const contracts = new WeakMap<ActionCallee, string>()

const contractOf = (action: ActionCallee): string => {
  let contract = contracts.get(action)
  if (contract === undefined) {
    const schemas = [action.payloadSchema, action.successSchema, action.errorSchema]
    contract = digestJson([action.tier, schemas.map((schema) => Schema.toJsonSchemaDocument(schema))])
    contracts.set(action, contract)
  }
  return contract
}

/** Whether the implementation of one action can stand for another: both have the same tier and schemas. */
export const isSameAction = (one: ActionCallee, other: ActionCallee): boolean =>
  one === other || one.declaredAt === other.declaredAt || contractOf(one) === contractOf(other)
