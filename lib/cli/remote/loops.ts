/** How the loops of a run stand, and which of their items have failed. */
import type { Client, GraphNode, LoopCounts, RunGraph } from "../../api/client.ts"
import { type Lines, section } from "./output.ts"
import { table } from "./table.ts"
import { withStepPath } from "./words.ts"

const mostLoops = 20
const mostFailures = 20

export const countsLine = ({ total, done, ...others }: LoopCounts): string =>
  [`${done} of ${total} done`, ...Object.entries(others).flatMap(([name, n]) => (n > 0 ? `${n} ${name}` : []))].join(
    ", "
  )

const failureLines = async (client: Client, id: string, round: number, { id: node, counts }: GraphNode) => {
  const { items } = await client.listItems(id, { node, round, state: "failed", limit: mostFailures })
  const rest = counts!.failed - items.length
  return section(`Failed items of ${withStepPath(node, "forEach")}`, [
    ...table(items.map(({ index, action, message }) => [`item ${index}`, action, message])),
    ...(rest > 0 ? [`and ${rest} more`] : [])
  ])
}

export const failedItemLines = async (client: Client, id: string, { round, nodes }: RunGraph): Promise<Lines> => {
  const loops = nodes.filter(({ counts }) => counts !== undefined && counts.failed > 0).slice(0, mostLoops)
  return (await Promise.all(loops.map((loop) => failureLines(client, id, round, loop)))).flat()
}
