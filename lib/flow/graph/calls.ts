/** What the build reads from a call's declaration. */
import * as Context from "effect/Context"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as SchemaIssue from "effect/SchemaIssue"
import type { ActionCallee, Ast, Callee, FlowCallee } from "../../plan/ast.ts"
import type * as FileSet from "../../plan/FileSet.ts"
import { GraphBuildError } from "../../plan/GraphBuildError.ts"
import type * as Plan from "../../plan/Plan.ts"
import * as Planned from "../../plan/Planned.ts"
import { resolve, type Template } from "../../plan/template.ts"
import { isPlainObject } from "../../plan/values.ts"
import { EffectsDeclaration } from "../Flow/annotations.ts"

/** The declaration that a node calls, if it is a call. */
export const calleeOf = (ast: Ast): Callee | undefined =>
  ast._tag === "ActionCall" ? ast.action : ast._tag === "FlowCall" ? ast.flow : undefined

// The whole payload cannot be checked while parts of it are planned, so each absent field is defaulted by itself.
const withDefaults = (schema: Schema.Top, payload: Record<string, unknown>): Record<string, unknown> => {
  const { fields = {} } = schema as { readonly fields?: Schema.Struct.Fields }
  let filled = payload
  for (const [key, field] of Object.entries(fields)) {
    if (payload[key] !== undefined || field.ast.context?.constructorDefault === undefined) continue
    filled = { ...filled, ...Option.getOrUndefined(Schema.Struct({ [key]: field }).makeOption({})) }
  }
  return filled
}

/** The payload that an inline callee's body receives: with its defaults, and with placeholders still in place. */
export const inlinePayload = (flow: FlowCallee, input: Template, node: string): unknown => {
  const payload = resolve(input, Planned.make)
  if (input.references.length > 0) return isPlainObject(payload) ? withDefaults(flow.payloadSchema, payload) : payload
  try {
    return flow.payloadSchema.make(payload)
  } catch (error) {
    if (!(error instanceof Error && SchemaIssue.isIssue(error.cause))) throw error
    const reason = SchemaIssue.makeFormatterDefault()(error.cause)
    const message = `The payload given to "${flow._tag}" at "${node}" does not fit its schema: ${reason}`
    throw new GraphBuildError({ code: "invalid_payload", node, path: [], message })
  }
}

interface FileBoundary {
  readonly readSet: ReadonlyArray<FileSet.Entry | { readonly path: string; readonly digest: string }>
  readonly writeSet: ReadonlyArray<FileSet.Entry>
  readonly removes?: ReadonlyArray<string> | undefined
  readonly boundaryMode: FileSet.BoundaryMode
}

// A boundary computed from the payload is known only if the payload is whole and valid. Otherwise dispatch finds it.
const boundaryOf = ({ fileBoundary, payloadSchema }: ActionCallee, input: Template | undefined): unknown => {
  if (typeof fileBoundary !== "function") return fileBoundary
  if (input === undefined || input.references.length > 0) return undefined
  const payload = payloadSchema.makeOption(resolve(input, Planned.make))
  return Option.isSome(payload) ? fileBoundary(payload.value) : undefined
}

/** The files that a call declares: an action's boundary, or else the callee's annotation. */
export const effectsOf = (ast: Ast, input: Template | undefined): Plan.NodeEffects | undefined => {
  const boundary = ast._tag === "ActionCall" ? (boundaryOf(ast.action, input) as FileBoundary | undefined) : undefined
  if (boundary === undefined) {
    const callee = calleeOf(ast)
    return callee && Context.getOrUndefined(callee.annotations, EffectsDeclaration)
  }
  return {
    reads: boundary.readSet.map((entry) => (typeof entry === "object" && "digest" in entry ? entry.path : entry)),
    writes: boundary.writeSet,
    ...(boundary.removes && { removes: boundary.removes }),
    boundaryMode: boundary.boundaryMode
  }
}
