/** The words in which a body that tests a placeholder is refused. */
import type { FlowCallee } from "../../../plan/ast.ts"
import { uncaptured } from "../../../plan/callback.ts"
import { GraphBuildError } from "../../../plan/GraphBuildError.ts"
import type * as Planned from "../../../plan/Planned.ts"
import type { GraphNode } from "../model.ts"
import { locate, type Position } from "./inspect.ts"
import { parseFunction, sourceOf } from "./parse.ts"
import type { Counterexample } from "./standIns.ts"
import type { Misuse, Place } from "./Trace.ts"

const advice =
  "A placeholder stands for a result that does not exist until the flow runs, so a test of it goes the same way " +
  "whatever the result is. Decide on a boolean with Node.when(review.approved, () => ..., () => ...), " +
  "and on a comparison with Node.branch(order, { if: (order) => ..., then: () => ..., else: () => ... }). " +
  "Compute with Node.compute({ a, b }, ({ a, b }) => ...) or Node.map(node, (value) => ...), " +
  "and write a string with Node.text`Refund ${order.total}?`."

/** The flow in whose body a node is written. */
export const flowAround = (node: GraphNode | undefined): FlowCallee | undefined =>
  node && (node.ast._tag === "FlowCall" ? node.ast.flow : flowAround(node.parent))

interface Finding {
  /** The code at fault, and the function that it is in, as they run. */
  readonly code: string | undefined
  readonly within?: string
  readonly at: Position | undefined
  /** The fault may also be in something that the code calls. */
  readonly isIndirect?: boolean
  readonly why: string | undefined
}

const quoted = (source: string) => {
  const code = source.trim().replace(/\s+/g, " ")
  return `\`${code.length > 120 ? `${code.slice(0, 120)}...` : code}\``
}

/** Names the code so that its author can find it. A line of a minified bundle is no help, but its text may be. */
const describeCode = ({ code, within, at }: Finding): string => {
  if (code === undefined) return "a bound function"
  if (at === undefined) return quoted(code)
  if (at.isMinified && !at.isMapped) return `${quoted(code)}${within ? ` of ${quoted(within)}` : ""} (minified)`
  return `${quoted((at.isMinified && at.text) || code)} at ${at.path}:${at.line}`
}

const refusal = (finding: Finding, { node, path }: Planned.Reference, flow: FlowCallee | undefined) => {
  const { at, isIndirect, why } = finding
  const declared = flow?.declaredAt && !at ? `, declared at ${flow.declaredAt.path}:${flow.declaredAt.line},` : ""
  const body = flow ? `The body of "${flow._tag}"${declared}` : "The body"
  const place = `${describeCode(finding)}${isIndirect ? ", or in what that calls" : ""}`
  const message = `${body} tests or computes on a placeholder in ${place}. ${why ? `${why} ` : ""}${advice}`
  return new GraphBuildError({ code: "planned_value_computed", node, path, message })
}

export const locatePlace = ({ source: { text, node: whole, callback }, node }: Place) => {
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
  const { text, node: whole } = place.source
  const [code, within] = [place.node, whole].map(({ start, end }) => text.slice(start, end))
  return refusal({ code, within: within!, at: locatePlace(place), why }, field, flow)
}

/** For a test that shows only in what `builder` builds. */
export const refuseDifference = (builder: unknown, field: Planned.Reference, node: GraphNode, why: string) => {
  const callback = uncaptured(builder)
  const code = parseFunction(callback) && sourceOf(callback)
  return refusal({ code, at: locate(callback, ""), isIndirect: true, why }, field, flowAround(node))
}

/** Says which value shows that a test matters. */
export const describeCounterexample = ({ paths, value, how }: Counterexample): string => {
  const fields = paths.map((path) => (path.length > 0 ? `"${path.join(".")}"` : "the result")).join(" and ")
  const shown = typeof value === "bigint" ? `${value}n` : (JSON.stringify(value) ?? "undefined")
  return `If ${fields} were ${shown}, the body would ${how}.`
}
