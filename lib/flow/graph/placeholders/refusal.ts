/** The words in which a body that tests a placeholder is refused. */
import type { FlowCallee, SourceLocation } from "../../../plan/ast.ts"
import { uncaptured } from "../../../plan/callback.ts"
import { GraphBuildError } from "../../../plan/GraphBuildError.ts"
import type * as Planned from "../../../plan/Planned.ts"
import type { GraphNode } from "../model.ts"
import { locate } from "./inspect.ts"
import { parseFunction } from "./parse.ts"
import type { Counterexample } from "./standIns.ts"
import type { Misuse, Place } from "./Trace.ts"

const advice =
  "A placeholder stands for a result that does not exist until the flow runs, so a test of it goes the same way " +
  "whatever the result is. Decide with Node.branch(node, { if: (value) => ..., then: () => ..., else: () => ... }), " +
  "or compute with Node.map(node, (value) => ...): both are given the real value. " +
  "To give them an earlier result too, join it in: Node.all({ earlier: Node.succeed(placeholder), now: node })."

/** The flow in whose body a node is written. */
export const flowAround = (node: GraphNode | undefined): FlowCallee | undefined =>
  node && (node.ast._tag === "FlowCall" ? node.ast.flow : flowAround(node.parent))

interface Finding {
  readonly what: string
  readonly at: SourceLocation | undefined
  readonly why: string | undefined
}

const refusal = ({ what, at, why }: Finding, { node, path }: Planned.Reference, flow: FlowCallee | undefined) => {
  const declared = flow?.declaredAt && !at ? `, declared at ${flow.declaredAt.path}:${flow.declaredAt.line},` : ""
  const body = flow ? `The body of "${flow._tag}"${declared}` : "The body"
  const message = `${body} ${what}${at ? ` at ${at.path}:${at.line}` : ""}. ${why ? `${why} ` : ""}${advice}`
  return new GraphBuildError({ code: "planned_value_computed", node, path, message })
}

const quoted = (source: string, most: number) => {
  const code = source.replace(/\s+/g, " ")
  return `\`${code.length > most ? `${code.slice(0, most)}...` : code}\``
}

const locatePlace = ({ source: { text, node: whole, callback }, node }: Place) => {
  // The inspector places a function at its parameters, and not at its name or keyword.
  const start = whole.type === "ArrowFunctionExpression" ? whole.start : text.indexOf("(", whole.start)
  return locate(callback, text.slice(start, node.start))
}

/** For a test that the source shows. */
export const refuseMisuse = (
  misuse: Misuse,
  field: Planned.Reference,
  flow: FlowCallee | undefined,
  why?: string
): GraphBuildError => {
  // A test inside a library is mended where the user's code calls the library.
  const place = [misuse, ...misuse.callers].find((one) => !locatePlace(one)?.path.includes("node_modules")) ?? misuse
  const code = quoted(place.source.text.slice(place.node.start, place.node.end), 60)
  return refusal({ what: `tests or computes on a placeholder in ${code}`, at: locatePlace(place), why }, field, flow)
}

/** For a test that shows only in what `builder` builds. */
export const refuseDifference = (builder: unknown, field: Planned.Reference, node: GraphNode, why: string) => {
  const callback = uncaptured(builder)
  const code = parseFunction(callback) ? quoted(String(callback), 120) : "a bound function"
  const what = `tests or computes on a placeholder in ${code}, or in what that calls,`
  const at = locate(callback, "")
  return refusal({ what: at ? what : what.slice(0, -1), at, why }, field, flowAround(node))
}

/** Says which value shows that a test matters. */
export const describeCounterexample = ({ paths, value, how }: Counterexample): string => {
  const fields = paths.map((path) => (path.length > 0 ? `"${path.join(".")}"` : "the result")).join(" and ")
  const shown = typeof value === "string" || typeof value === "object" ? JSON.stringify(value) : String(value)
  return `If ${fields} were ${shown}, the body would ${how}.`
}
