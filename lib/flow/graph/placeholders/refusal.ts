/** The words in which a body that tests a placeholder is refused. */
import type { AnyNode } from "acorn"
import { uncaptured } from "../../../plan/callback.ts"
import { GraphBuildError } from "../../../plan/GraphBuildError.ts"
import type * as Planned from "../../../plan/Planned.ts"
import type { FlowCallee } from "../../../plan/ast.ts"
import { locate } from "./inspect.ts"
import type { Misuse } from "./Trace.ts"
import type { Source } from "./values.ts"

const advice =
  "A placeholder stands for a result that does not exist until the flow runs, so a test of it goes the same way " +
  "whatever the result is. Decide with Node.branch(node, { if: (value) => ..., then: () => ..., else: () => ... }), " +
  "or compute with Node.map(node, (value) => ...): both are given the real value. " +
  "To give them an earlier result too, join it in: Node.all({ earlier: Node.succeed(placeholder), now: node })."

const refusal = (
  callback: unknown,
  lead: string,
  flow: FlowCallee | undefined,
  what: string,
  field: Planned.Reference
) => {
  const found = locate(callback, lead)
  const declared = flow?.declaredAt ? `, declared at ${flow.declaredAt.path}:${flow.declaredAt.line},` : ""
  const body = flow ? `The body of "${flow._tag}"${found ? "" : declared}` : "The body"
  const message = `${body} ${what}${found ? ` at ${found.path}:${found.line}` : ""}. ${advice}`
  return new GraphBuildError({ code: "planned_value_computed", node: field.node, path: field.path, message })
}

/** The inspector places a function at its parameters, and not at its name or keyword. */
const leadTo = ({ text, node }: Source, target: AnyNode) =>
  text.slice(node.type === "ArrowFunctionExpression" ? node.start : text.indexOf("(", node.start), target.start)

export const refuseMisuse = (
  { source, node }: Misuse,
  field: Planned.Reference,
  flow: FlowCallee | undefined
): GraphBuildError => {
  const code = source.text.slice(node.start, node.end).replace(/\s+/g, " ")
  const shown = code.length > 60 ? `${code.slice(0, 60)}...` : code
  return refusal(
    source.callback,
    leadTo(source, node),
    flow,
    `tests or computes on a placeholder in \`${shown}\``,
    field
  )
}

export const refuseDependence = (callback: unknown, field: Planned.Reference, flow: FlowCallee | undefined) => {
  const subject = field.path.length > 0 ? `"${field.path.join(".")}" of a placeholder` : "a placeholder"
  return refusal(
    uncaptured(callback),
    "",
    flow,
    `tests ${subject} in a function that is called from the builder`,
    field
  )
}
