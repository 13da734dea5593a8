/** Small questions about plans and waits that previews, adoption and retry all ask. */
import type { GraphNode } from "../../flow/graph/model.ts"
import type { WaitDetail } from "../../store/entries.ts"
import type { WaitState } from "../../store/write/changes.ts"

export const isHandoff = ({ ast }: GraphNode): boolean => ast._tag === "FlowCall" && ast.mode === "handoff"

/** A signal that has come, and that no node has read. */
export const isUnusedSignal = (wait: Pick<WaitState, "name" | "state" | "detail">): boolean => {
  const { readers, question } = JSON.parse(wait.detail ?? "{}") as WaitDetail
  return wait.state === "done" && wait.name.startsWith("WaitFor/") && !readers && !question
}
