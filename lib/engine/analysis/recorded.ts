/** Small questions about plans and records that previews, adoption and retry all ask. */
import type { GraphNode } from "../../flow/graph/model.ts"
import type { History } from "../../store/history.ts"
import { parseWaitDetail } from "../../store/records.ts"
import type { WaitState } from "../../store/write/changes.ts"

export const isHandoff = ({ ast }: GraphNode): boolean => ast._tag === "FlowCall" && ast.mode === "handoff"

/** A signal that has come, and that no node has read. */
export const isUnusedSignal = (wait: Pick<WaitState, "name" | "state" | "detail">): boolean => {
  const { readers, question } = parseWaitDetail(wait.detail)
  return wait.state === "done" && wait.name.startsWith("WaitFor/") && !readers && !question
}

/** For each step that was carried over from another run, the execution that its inner keys were derived from. */
export const carriedExecutions = ({ carried }: History) =>
  new Map([...carried.byNode.values()].map(({ id, execution }) => [id, execution]))
