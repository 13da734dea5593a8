/** A node's key material. Nothing here runs until a draft is asked for. */
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import type { Ast, Callee } from "../../plan/ast.ts"
import { callbackDigest } from "../../plan/callback.ts"
import { captureInput } from "../../plan/captureInput.ts"
import { digestJson } from "../../plan/digest.ts"
import type * as Plan from "../../plan/Plan.ts"
import { stepsInOrder } from "../../plan/steps.ts"
import type { Part } from "../../plan/template.ts"
import { hasToJson, isPlainObject } from "../../plan/values.ts"
import type { PlanNode } from "./PlanNode.ts"

const documents = new WeakMap<Schema.Top["ast"], unknown>()

const documentOf = (schema: Schema.Top): unknown => {
  if (!documents.has(schema.ast)) documents.set(schema.ast, Schema.toJsonSchemaDocument(schema))
  return documents.get(schema.ast)
}

const schemasOf = (callee: Callee) => ({
  payload: documentOf(callee.payloadSchema),
  success: documentOf(callee.successSchema),
  error: documentOf(callee.errorSchema)
})

const constantOrCallback = (value: unknown) =>
  typeof value === "function" ? { computed: callbackDigest(value) } : value === undefined ? undefined : { value }

const bodyOf = (ast: Ast): Record<string, unknown> => {
  switch (ast._tag) {
    case "Succeed":
      return { outcome: ast.outcome }
    case "Fail":
      return {}
    case "All":
      return { members: Object.keys(ast.members) }
    case "Race":
      return { mode: ast.mode, count: ast.count, members: Object.keys(ast.members) }
    case "Map":
      return { mapper: callbackDigest(ast.f) }
    case "AndThen":
      return { mode: ast.mode, builder: ast.mode === "bind" ? callbackDigest(ast.build) : undefined }
    case "Steps":
      return { steps: stepsInOrder(ast.last).map(({ name }) => name) }
    case "Branch":
      return { predicate: callbackDigest(ast.predicate) }
    case "ForEach":
      return { mode: ast.mode, builder: callbackDigest(ast.build) }
    case "Catch":
      return { error: ast.error && documentOf(ast.error) }
    case "Undo":
      return {}
    case "ActionCall":
      return {
        action: ast.action.name,
        implementationVersion: ast.action.implementationVersion,
        nondeterministic: ast.action.nondeterministic,
        idempotencyKey: constantOrCallback(ast.action.idempotencyKey),
        fileBoundary: constantOrCallback(ast.action.fileBoundary),
        schemas: schemasOf(ast.action)
      }
    case "FlowCall":
      return { flow: ast.flow._tag, mode: ast.mode, body: callbackDigest(ast.flow.body), schemas: schemasOf(ast.flow) }
  }
}

// Each container is written as [kind, content], so that no data can pose as a reference or as another kind.
const describeValue = (value: unknown, enclosing: ReadonlyArray<unknown> = []): unknown => {
  if (value === undefined) return ["undefined"]
  if (typeof value !== "object" || value === null) return value
  if (enclosing.includes(value)) return ["cycle", enclosing.indexOf(value)]
  const inner = (member: unknown) => describeValue(member, [...enclosing, value])
  if (Redacted.isRedacted(value)) return ["secret", inner(Redacted.value(value))]
  if (Option.isOption(value)) return ["option", Option.toArray(value).map(inner)]
  if (Symbol.iterator in value) return ["items", Array.from(value as Iterable<unknown>, inner)]
  if (!isPlainObject(value) && hasToJson(value)) return ["json", inner(value.toJSON())]
  return ["fields", Object.fromEntries(Object.entries(value).map(([key, member]) => [key, inner(member)]))]
}

const describe = (part: Part): unknown => {
  switch (part._tag) {
    case "Constant":
      return describeValue(part.value)
    case "Reference":
      return ["reference", part.reference.node, part.reference.path]
    case "Array":
      return ["items", part.items.map(describe)]
    case "Text":
      return ["text", part.items.map(describe)]
    case "Object":
      return ["fields", Object.fromEntries(part.fields.map(([key, member]) => [key, describe(member)]))]
    case "Wrapped":
      return ["wrapped", describe(part.inner)]
  }
}

const inputsOf = (node: PlanNode): ReadonlyArray<Plan.Input> => {
  const input = node.input ?? captureInput(node.ast, node.id)
  const literal: Array<Plan.Input> = input ? [{ _tag: "Literal", digest: digestJson(describe(input.root)) }] : []
  return [
    ...literal,
    ...(input?.references ?? []).map(({ node: from, path }) => ({ _tag: "Ref", from, path }) as const),
    ...node.children.map((child) => ({ _tag: "Ref", from: child.id, path: [] }) as const),
    ...node.follows.map((earlier) => ({ _tag: "Pending", from: earlier.id }) as const)
  ]
}

/** A node as plain data. */
export const draftOf = (node: PlanNode): Plan.NodeDraft => ({
  id: node.id,
  kind: "step",
  material: {
    tier: node.ast._tag === "ActionCall" ? node.ast.action.tier : "sealed",
    body: { _tag: node.kind, ...bodyOf(node.ast) },
    inputs: inputsOf(node),
    layers: node.layers,
    capabilities: node.capabilities,
    envelope: node.authority.envelope,
    effects: node.effects,
    placement: node.placement
  },
  effects: node.effects ?? { reads: [], writes: [], boundaryMode: "expected" }
})
