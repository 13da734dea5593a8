/** Small questions about records that previews, adoption and retry all ask. */
import { stepKindOf } from "../../plan/stepKind.ts"
import type { History } from "../../store/history.ts"
import { parseWaitDetail } from "../../store/records.ts"
import type { WaitState } from "../../store/write/changes.ts"

/** It calls an action of the user's, or a flow, and is no timer, signal or question. */
export const isUsers = ({ action }: { readonly action?: string | undefined }): boolean => stepKindOf(action) === "user"

/** A signal that has come, and that no node has read. */
export const isUnusedSignal = (wait: Pick<WaitState, "name" | "state" | "detail">): boolean => {
  const { readers, question } = parseWaitDetail(wait.detail)
  return wait.state === "done" && wait.name.startsWith("WaitFor/") && !readers && !question
}

/** For each step that was carried over from another run, the execution that its inner keys were derived from. */
export const carriedExecutions = ({ carried }: History) =>
  new Map([...carried.byNode.values()].map(({ id, execution }) => [id, execution]))
