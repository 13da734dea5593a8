import {
  CircleCheck,
  CircleDashed,
  CircleHelp,
  CircleSlash,
  CircleX,
  Clock,
  History,
  LoaderCircle,
  Repeat
} from "lucide-react"
import type { GraphNode, NodeState, Tier } from "../../lib/api/client.ts"
import { stepKindOf } from "../../lib/plan/stepKind.ts"
import { actionName, humanize } from "../text/words.ts"
import type { Look } from "../ui/Badge.tsx"

export const nodeLooks: Record<NodeState, Look> = {
  pending: { label: "Not reached", icon: CircleDashed, tone: "neutral" },
  running: { label: "Running", icon: LoaderCircle, tone: "active", spins: true },
  waiting: { label: "Waiting", icon: Clock, tone: "waiting" },
  built: { label: "Done", icon: CircleCheck, tone: "good" },
  replayed: { label: "Replayed", icon: History, tone: "good" },
  failed: { label: "Failed", icon: CircleX, tone: "bad" },
  skipped: { label: "Skipped", icon: CircleSlash, tone: "neutral" },
  unknown: { label: "Unknown", icon: CircleHelp, tone: "held" },
  per_item: { label: "For each item", icon: Repeat, tone: "neutral" }
}

/** A node that may be drawn with a mark, such as what a command would do to it, in place of its state. */
export type MarkedNode = GraphNode & {
  readonly mark?: Look | undefined
  /** For an undo that has not run, and for a step whose undo has begun. */
  readonly undoLook?: Look
}

const stopped: Look = { ...nodeLooks.skipped, label: "Interrupted" }

export const lookOf = ({ mark, undoLook, state, interrupted }: MarkedNode): Look =>
  mark ?? undoLook ?? (interrupted ? stopped : nodeLooks[state])

export const tierMeanings: Record<Tier, string> = {
  sealed: "Safe to repeat",
  compensable: "Can be rolled back",
  irreversible: "Cannot be undone"
}

export const isQuestion = ({ action }: GraphNode) => stepKindOf(action) === "question"
export const isSignal = ({ action }: GraphNode) => stepKindOf(action) === "signal"

/** `name` is that of the question or signal, which only a run that has reached it knows. */
export const nodeTitle = (node: GraphNode, name?: string): string => {
  const { kind, mode, action } = node
  if (name !== undefined) return isQuestion(node) ? humanize(name) : `Signal “${name}”`
  if (action === undefined) {
    if (kind === "ForEach") return "For each item"
    if (mode === "park") return "Park the run"
    if (node.role === "step" && mode === "done") return "End the flow"
    return kind === "Map" || (kind === "Succeed" && node.role === "step") ? "Work out a value" : actionName(kind)
  }
  if (mode === "child") return `Child run: ${actionName(action)}`
  return mode === "handoff" ? (node.label ?? `Next round: ${actionName(action)}`) : actionName(action)
}

/** Questions, timers and signals are stored as steps, but do nothing to the outside world. */
export const isIrreversible = ({ tier, action }: GraphNode) => tier === "irreversible" && stepKindOf(action) === "user"
