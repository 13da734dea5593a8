import { CircleHelp, CircleX, Clock, History, LoaderCircle, Play } from "lucide-react"
import type { CommandPreview, NodeEffect, RunGraph } from "../../../lib/api/client.ts"
import type { Look } from "../../ui/Badge.tsx"

/** Most pressing first. */
const looks = {
  run: { label: "Will run", icon: Play, tone: "active" },
  mayRun: { label: "May run", icon: CircleHelp, tone: "held" },
  underWay: { label: "Under way", icon: LoaderCircle, tone: "active" },
  wait: { label: "Waits", icon: Clock, tone: "waiting" },
  undecided: { label: "Undecided", icon: CircleHelp, tone: "neutral" },
  failure: { label: "Failure on record", icon: CircleX, tone: "bad" },
  replay: { label: "From the record", icon: History, tone: "good" }
} satisfies Record<string, Look>

const lookOf = ({ effect, mayRunNow, underWay }: NodeEffect): Look =>
  looks[mayRunNow ? "mayRun" : underWay ? "underWay" : effect]

/** A node that holds several steps takes the most pressing mark among them, for when it is folded away. */
export const withGroups = (marks: Map<string, Look>, graph: RunGraph, order: ReadonlyArray<Look>) => {
  for (const { id, parent } of graph.nodes) {
    const [own, above] = [marks.get(id), marks.get(parent ?? "")]
    if (own && parent !== undefined && (!above || order.indexOf(own) < order.indexOf(above))) marks.set(parent, own)
  }
  return marks
}

export const marksOf = ({ nodes, graph }: CommandPreview): ReadonlyMap<string, Look> => {
  const failed = new Set(graph.nodes.flatMap(({ id, state }) => (state === "failed" ? [id] : [])))
  const replaysFailure = ({ id, effect }: NodeEffect) => effect === "replay" && failed.has(id)
  const marks = new Map(nodes.map((node) => [node.id, replaysFailure(node) ? looks.failure : lookOf(node)]))
  return withGroups(marks, graph, Object.values(looks))
}
