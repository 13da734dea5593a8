/**
 * The arm of a `Node.catch` with no `error` option is typed for the declared errors, and may yet be given a built-in one.
 * This tells from the arm's plan whether it could use that error. If not, the error must go on up as itself.
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import type { Reference } from "../../plan/Planned.ts"
import { type Part, resolve } from "../../plan/template.ts"
import { construct, decodeJson, encodeJson } from "../codec.ts"
import type { GraphNode } from "../graph/model.ts"

const referencesIn = (part: Part): ReadonlyArray<Reference> => {
  if (part._tag === "Constant") return []
  if (part._tag === "Reference") return [part.reference]
  if (part._tag === "Wrapped") return referencesIn(part.inner)
  return (part._tag === "Object" ? part.fields.map(([, field]) => field) : part.items).flatMap(referencesIn)
}

const fieldsOf = (schema: unknown) =>
  Predicate.hasProperty(schema, "fields") ? (schema.fields as Readonly<Record<string, Schema.Top>>) : undefined

/** A schema that needs a service or takes time cannot be asked here, and is taken to accept. */
const refuses = (check: Effect.Effect<unknown, unknown>) => {
  const exit = Effect.runSyncExit(Effect.isFailure(check))
  return Exit.isSuccess(exit) && exit.value
}

const accepts = (schema: Schema.Top, value: unknown) =>
  ![construct(schema, value), encodeJson(schema, value), decodeJson(schema, value)].every(refuses)

const givesParentItsResult = (node: GraphNode) =>
  node.role === "step"
    ? node === node.parent!.children.at(-1)
    : ["failure", "protected", "then", "else", "next", "body", "undoable"].includes(node.role ?? "")

/** The schema that a node's input must fit: a call's payload, or the result of the flow that it ends. */
const schemaFor = (node: GraphNode): Schema.Top | undefined => {
  const { ast } = node
  if (ast._tag === "ActionCall") return ast.action.payloadSchema
  if (ast._tag === "FlowCall") return ast.flow.payloadSchema
  if (ast._tag !== "Succeed" || ast.outcome) return undefined
  let at = node
  while (givesParentItsResult(at)) at = at.parent!
  return !at.parent && at.ast._tag === "FlowCall" ? at.ast.flow.successSchema : undefined
}

const plannedId = (node: GraphNode) => (node.original ?? node).id

export const armTakes = ({ children }: GraphNode, error: unknown, errorSchema: Schema.Top): boolean => {
  /** The values that follow from the error alone, by node id. */
  const known = new Map([[plannedId(children[0]!), error]])
  /** The nodes whose results depend on the error, known or not. */
  const dependents = new Set([children[0]!])

  const valueOf = (root: Part) => {
    const references = referencesIn(root)
    if (references.length === 0 || !references.every(({ node }) => known.has(node))) return undefined
    return Effect.runSyncExit(Effect.sync(() => resolve({ root, references }, (id) => known.get(id))))
  }

  const readsMissingField = ({ node, path }: Reference) => {
    let value = known.get(node)
    for (const key of path) {
      if (!Predicate.hasProperty(value, key)) return value === error && !(key in fieldsOf(errorSchema)!)
      value = value[key]
    }
    return false
  }

  const fits = (part: Part, schema: Schema.Top | undefined): boolean => {
    const fields = fieldsOf(schema)
    if (fields && part._tag === "Object") return part.fields.every(([key, field]) => fits(field, fields[key]))
    const exit = valueOf(part)
    return !exit || (Exit.isSuccess(exit) && (!schema || accepts(schema, exit.value)))
  }

  /** An arm may tell the errors apart, and read a field only on the side where the error has it. */
  const branchTakes = ([subject, yes, no]: GraphNode["children"], predicate: (value: never) => unknown) => {
    if (!takes(subject!)) return false
    if (!known.has(plannedId(subject!))) {
      const sides = [takes(yes!), takes(no!)]
      return dependents.has(subject!) ? sides.includes(true) : !sides.includes(false)
    }
    const decision = Effect.runSyncExit(Effect.sync(() => predicate(known.get(plannedId(subject!)) as never)))
    return Exit.isSuccess(decision) && takes(decision.value ? yes! : no!)
  }

  const takes = (node: GraphNode): boolean => {
    const { ast, input, reads } = node
    if (input && (input.references.some(readsMissingField) || !fits(input.root, schemaFor(node)))) return false
    const constant = ast._tag === "Succeed" && input ? valueOf(input.root) : undefined
    if (constant && Exit.isSuccess(constant)) known.set(plannedId(node), constant.value)
    const isTaken = ast._tag === "Branch" ? branchTakes(node.children, ast.predicate) : node.children.every(takes)
    if ([...reads, ...node.children].some((other) => dependents.has(other))) dependents.add(node)
    return isTaken
  }

  return takes(children[1]!)
}
