/** How an undo, and the work that it takes back, are drawn. */
import { Hand, Undo2 } from "lucide-react"
import type { GraphNode } from "../../lib/api/client.ts"
import { inUndos } from "../../lib/plan/undoIds.ts"
import type { Look } from "../ui/Badge.tsx"
import type { MarkedNode } from "./nodeLook.ts"

export const unusedUndo: Look = { label: "Not run", icon: Undo2, tone: "neutral" }
const byHand: Look = { label: "Dealt with", icon: Hand, tone: "neutral" }

/** For the steps that an undo takes back, by the state of that undo. */
const undoneLooks: Partial<Record<GraphNode["state"], Look>> = {
  running: { label: "Being undone", icon: Undo2, tone: "active" },
  waiting: { label: "Being undone", icon: Undo2, tone: "waiting" },
  unknown: { label: "Perhaps undone", icon: Undo2, tone: "held" },
  failed: { label: "Undo failed", icon: Undo2, tone: "bad" },
  built: { label: "Undone", icon: Undo2, tone: "neutral" },
  replayed: { label: "Undone", icon: Undo2, tone: "neutral" }
}

const isUnused = ({ state, interrupted }: GraphNode) => state === "pending" || (state === "skipped" && !interrupted)

export const withUndoLooks = (plan: ReadonlyArray<MarkedNode>): ReadonlyArray<MarkedNode> => {
  const undos = new Map(plan.flatMap((node) => (node.role === "undo" ? [[node.parent, node] as const] : [])))
  if (undos.size === 0) return plan
  const inside = inUndos(plan)
  const looks = new Map<string | undefined, Look | undefined>()
  const withLook = (node: MarkedNode): MarkedNode => {
    const undo = undos.get(node.parent)
    const outer = looks.get(node.parent)
    if (!inside.has(node.id)) {
      const own = undo && (undo.interrupted ? byHand : undoneLooks[undo.state])
      const undoLook = looks.set(node.id, own ?? outer).get(node.id)
      return undoLook && (node.state === "built" || node.state === "replayed") ? { ...node, undoLook } : node
    }
    const own = undo
      ? isUnused(undo)
        ? unusedUndo
        : undo.interrupted
          ? { ...byHand, label: "Skipped" }
          : undefined
      : outer
    looks.set(node.id, own)
    if (own === unusedUndo) return { ...node, state: "skipped", undoLook: own }
    return own && node.state === "skipped" ? { ...node, undoLook: own } : node
  }
  return plan.toReversed().map(withLook).toReversed()
}
