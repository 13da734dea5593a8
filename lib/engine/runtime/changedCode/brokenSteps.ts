/** Holds a run, where it would otherwise fail for good, if code that was deployed in the middle of its round has a slip. */
import type { GraphNode } from "../../../flow/graph/model.ts"
import { parseEntry } from "../../../store/records.ts"
import { describe } from "../../values/defects.ts"
import { planChanged, type Round } from "../round/Round.ts"

/** The first plan counts, since a drive on the new code may have recorded another. Release 0.1.0 noted no code. */
const beganOnOtherCode = ({ top }: Round): boolean => {
  const plans = top.planRows.flatMap(({ kind, data }) => (kind === "plan" ? [parseEntry("plan", data)] : []))
  const code = plans.findLast(({ retriedOn }) => retriedOn)?.retriedOn ?? plans[0]?.code
  return plans.length > 0 && code !== top.fingerprint
}

/** Any other node has a record, and the rehearsal compares what the code now makes of it with that. */
const isAhead = ({ history, nodes, stepAt, childAt }: Round, node: GraphNode): boolean =>
  nodes.nodeAt(node.id) === node &&
  (history.nodes.get(node.id) ?? "running") === "running" &&
  !stepAt.has(node.id) &&
  !childAt.has(node.id)

const nameOf = (node: GraphNode): string => {
  for (let at: GraphNode | undefined = node; at; at = at.parent) if (at.role === "step") return `the step "${at.name}"`
  return node.id
}

export const holdsOnDefect =
  (round: Round) =>
  (node: GraphNode, defect: unknown, missing: ReadonlyArray<string>): boolean => {
    // Other replays only read a record back. An undo that fails holds its run anyway.
    const mayHold = (round.mode.kind !== "rehearsal" || round.checksFit) && !round.history.opening.undoing
    if (!mayHold || !isAhead(round, node) || !beganOnOtherCode(round)) return false
    const why = describe(defect).replace(/\.?$/, ".")
    const read =
      missing.length > 0 ? ` It reads ${missing.map((name) => `"${name}"`).join(", ")} and finds nothing.` : ""
    round.halt(planChanged(`The code has changed since this run began, and fails at ${nameOf(node)}: ${why}${read}`))
    return true
  }
