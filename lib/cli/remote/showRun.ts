import type { GraphNode, Run, RunGraph } from "../../api/client.ts"
import { stepFailureIn } from "../../plan/StepFailed.ts"
import { inUndos } from "../../plan/undoIds.ts"
import { countsLine, failedItemLines, loopsIn } from "./loops.ts"
import { needsOf } from "./needs.ts"
import { facts, jsonLines, type Lines, section, timeOf } from "./output.ts"
import type { Act } from "./perform.ts"
import { table } from "./table.ts"
import { undoLines } from "./undos.ts"
import { errorLines, retryLine, statusLine, waitLine, withStepPath } from "./words.ts"

const mostSteps = 100

const andMore = (shown: number, total: number) => (total > shown ? [`and ${total - shown} more`] : [])

const stateWords = ({ state, counts, itemsHere }: GraphNode) => {
  if (counts) return countsLine(counts)
  if (itemsHere !== undefined) return `${itemsHere} ${state}`
  return state === "built" ? "done" : state === "per_item" ? "for each item" : state
}

const stepLines = ({ nodes }: RunGraph): Lines => {
  // Undos have a section of their own.
  const inUndo = inUndos(nodes)
  const steps = nodes.filter(
    ({ id, kind, action, parent }) =>
      (action !== undefined || kind === "ForEach") && parent !== undefined && !inUndo.has(id)
  )
  const rows = steps
    .slice(0, mostSteps)
    .map((node) => [withStepPath(node.id, node.action ?? "forEach"), stateWords(node), node.tier, node.id])
  return [...table(rows), ...andMore(rows.length, steps.length)]
}

const rollbackLines = ({ missedRollbacks }: Run): Lines => {
  if (!missedRollbacks) return []
  const { steps, resolved } = missedRollbacks
  return [
    ...table(steps.map(({ action, why }) => [action, why === "lost" ? "lost with its process" : "did not finish"])),
    resolved
      ? `Dealt with by ${resolved.actor} at ${timeOf(resolved.at)}: ${resolved.note}`
      : `Undo these steps by hand, and then use "signalbox runs resolve-rollbacks".`
  ]
}

const describe = (run: Run, graph: RunGraph, needs: Lines, undos: Lines, failedItems: Lines): Lines => [
  ...facts({
    Run: run.id,
    Flow: run.flow,
    Status: statusLine(run),
    Key: run.key,
    Started: [timeOf(run.createdAt), run.startedBy].filter(Boolean).join(" by "),
    Ended: timeOf(run.finishedAt),
    Parent: run.parentId,
    "Retry of": run.retryOf?.id,
    "Retried as": run.retriedAs?.id,
    Damage: run.damage
  }),
  ...section("To go on", needs),
  ...section("Payload", run.payloadOmitted === undefined ? jsonLines(run.payload) : [run.payloadOmitted]),
  ...section("Outcome", run.outcomeOmitted === undefined ? [] : [run.outcomeOmitted]),
  ...section("Result", run.result === undefined ? [] : jsonLines(run.result)),
  ...section("Error", errorLines(run.error)),
  ...section("Waits for", [...run.waits.map(waitLine), ...andMore(run.waits.length, run.waitCount)]),
  ...section(
    "May have had their effect",
    table(run.unknownSteps.map(({ action, node, error }) => [action, node, stepFailureIn(error)?.message]))
  ),
  ...section("Will be tried again", run.retrying.map(retryLine)),
  ...section(run.undoing || run.finishedAt ? "Undos" : "Undos that a failure or a cancel would run", undos),
  ...section("Rollbacks that did not run", rollbackLines(run)),
  ...section(
    "Cleanup that was lost",
    run.missedRollbacks ? [] : table(run.lostCleanups.map(({ action, node }) => [action, node]))
  ),
  ...section(run.rounds > 1 ? `Steps of round ${graph.round}` : "Steps", stepLines(graph)),
  ...failedItems,
  ...section("Children", [
    ...table(run.children.map(({ id, flow, status }) => [id, flow, status])),
    ...andMore(run.children.length, run.childCount)
  ])
]

export const showRun: Act<{ readonly id: string }> = async (session, { id }) => {
  const { client, print, isJson } = session
  const run = await client.getRun(id)
  const graph = await client.loadGraph(id)
  const undos = isJson ? [] : undoLines(await client.listUndos(id))
  const failedItems = isJson ? [] : await failedItemLines(client, id, graph)
  const loops = loopsIn(graph)
  print(loops.length > 0 ? { ...run, loops } : run, () =>
    describe(run, graph, needsOf(session, id, run.quarantine?.cause), undos, failedItems)
  )
}
