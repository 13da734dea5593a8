/** The words in which a body that tests a placeholder is refused. */
import { uncaptured } from "../../../plan/callback.ts"
import { GraphBuildError } from "../../../plan/GraphBuildError.ts"
import type * as Planned from "../../../plan/Planned.ts"
import type { FlowCallee, SourceLocation } from "../../../plan/ast.ts"
import { locate } from "./inspect.ts"
import type { Misuse, Place } from "./Trace.ts"

const advice =
  "A placeholder stands for a result that does not exist until the flow runs, so a test of it goes the same way " +
  "whatever the result is. Decide with Node.branch(node, { if: (value) => ..., then: () => ..., else: () => ... }), " +
  "or compute with Node.map(node, (value) => ...): both are given the real value. " +
  "To give them an earlier result too, join it in: Node.all({ earlier: Node.succeed(placeholder), now: node })."

const refusal = (
  found: SourceLocation | undefined,
  flow: FlowCallee | undefined,
  what: string,
  field: Planned.Reference
) => {
  const declared = flow?.declaredAt ? `, declared at ${flow.declaredAt.path}:${flow.declaredAt.line},` : ""
  const body = flow ? `The body of "${flow._tag}"${found ? "" : declared}` : "The body"
  const message = `${body} ${what}${found ? ` at ${found.path}:${found.line}` : ""}. ${advice}`
  return new GraphBuildError({ code: "planned_value_computed", node: field.node, path: field.path, message })
}

const locatePlace = ({ source: { text, node: whole, callback }, node }: Place) => {
  // The inspector places a function at its parameters, and not at its name or keyword.
  const start = whole.type === "ArrowFunctionExpression" ? whole.start : text.indexOf("(", whole.start)
  return locate(callback, text.slice(start, node.start))
}

export const refuseMisuse = (
  misuse: Misuse,
  field: Planned.Reference,
  flow: FlowCallee | undefined
): GraphBuildError => {
  // A test inside a library is mended where the user's code calls the library.
  const place = [misuse, ...misuse.callers].find((one) => !locatePlace(one)?.path.includes("node_modules")) ?? misuse
  const code = place.source.text.slice(place.node.start, place.node.end).replace(/\s+/g, " ")
  const shown = code.length > 60 ? `${code.slice(0, 60)}...` : code
  return refusal(locatePlace(place), flow, `tests or computes on a placeholder in \`${shown}\``, field)
}

export const refuseDependence = (callback: unknown, field: Planned.Reference, flow: FlowCallee | undefined) => {
  const subject = field.path.length > 0 ? `"${field.path.join(".")}" of a placeholder` : "a placeholder"
  return refusal(
    locate(uncaptured(callback), ""),
    flow,
    `tests ${subject} in a function that is called from the builder`,
    field
  )
}
