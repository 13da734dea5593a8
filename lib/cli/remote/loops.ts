/** How the loops of a run stand, and which of their items have failed. */
import type { Client, LoopCounts, LoopItemQuery, RunGraph } from "../../api/client.ts"
import { type Lines, section } from "./output.ts"
import { gather } from "./pages.ts"
import { table } from "./table.ts"
import { withStepPath } from "./words.ts"

const mostLoops = 20
const mostFailures = 20
const mostFailuresRead = 1_000

interface Loop {
  readonly node: string
  readonly round: number
  readonly counts: LoopCounts
}

export const countsLine = ({ total, done, ...others }: LoopCounts): string =>
  [`${done} of ${total} done`, ...Object.entries(others).flatMap(([name, n]) => (n > 0 ? `${n} ${name}` : []))].join(
    ", "
  )

/** The loops that have begun, with their counts. */
export const loopsIn = ({ round, nodes }: RunGraph): ReadonlyArray<Loop> =>
  nodes.flatMap(({ id, counts }) => (counts ? [{ node: id, round, counts }] : []))

export const loopName = ({ node }: Pick<Loop, "node">): string => withStepPath(node, "forEach")

/** The server gives failed items in the order in which they failed. This gives any items in the order of their list. */
export const readItems = async (client: Client, id: string, query: LoopItemQuery, limit = Infinity) => {
  const { counts, items } = await gather({ limit, cursor: undefined }, (page) =>
    client.listItems(id, { ...query, ...page })
  )
  // After a crash, a failure may be on two pages.
  const distinct = new Map(items.map((item) => [item.index, item]))
  return { counts, items: [...distinct.values()].toSorted((a, b) => a.index - b.index) }
}

const failureLines = async (client: Client, id: string, loop: Loop) => {
  const { node, round, counts } = loop
  const { items } = await readItems(client, id, { node, round, state: "failed" }, mostFailuresRead)
  const shown = items.slice(0, mostFailures)
  const rest = counts.failed - shown.length
  return section(`Failed items of ${loopName(loop)}`, [
    ...table(shown.map(({ index, action, message }) => [`item ${index}`, action, message])),
    ...(rest > 0 ? [`and ${rest} more, which "signalbox runs items RUN --state failed" lists`] : [])
  ])
}

export const failedItemLines = async (client: Client, id: string, graph: RunGraph): Promise<Lines> => {
  const loops = loopsIn(graph)
    .filter(({ counts }) => counts.failed > 0)
    .slice(0, mostLoops)
  return (await Promise.all(loops.map((loop) => failureLines(client, id, loop)))).flat()
}
