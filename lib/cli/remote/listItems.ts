/** `signalbox runs items` */
import type { LoopItem, RunGraph } from "../../api/client.ts"
import { stepNamesIn } from "../../plan/stepNames.ts"
import { misuse } from "./exit.ts"
import { countsLine, loopName, loopsIn, readItems } from "./loops.ts"
import type { Act } from "./perform.ts"
import { waitLine } from "./words.ts"

interface Input {
  readonly id: string
  readonly state: "failed" | "open" | "all" | undefined
  readonly loop: string | undefined
  readonly round: number | undefined
}

/** A loop inside an item is not in the graph, so what names no step is taken for a node id. */
const chooseLoops = (graph: RunGraph, loop: string | undefined): ReadonlyArray<string> => {
  const begun = loopsIn(graph).map(({ node }) => node)
  if (loop === undefined) return begun
  const named = begun.filter((node) => stepNamesIn(node).at(-1) === loop)
  return named.length > 0 ? named : [loop]
}

const rowOf = ({ index, state, action, message, waits }: LoopItem) => [
  index,
  state === "built" ? "done" : state,
  action,
  message ?? waits.map((wait) => `waits for ${waitLine(wait)}`).join("; ")
]

export const listLoopItems: Act<Input> = async ({ client, print, table, tell }, input) => {
  if (input.round !== undefined && input.round < 0) throw misuse("--round counts from 0.")
  const graph = await client.loadGraph(input.id, { round: input.round })
  const { round } = graph
  const state = input.state === "all" ? undefined : input.state
  const read = async (node: string) => ({ node, round, ...(await readItems(client, input.id, { node, round, state })) })
  const loops: Array<Awaited<ReturnType<typeof read>>> = []
  for (const node of chooseLoops(graph, input.loop)) loops.push(await read(node))
  if (loops.length === 0) tell([`No loop has begun in round ${round} of the run.`])
  print({ loops }, () =>
    loops.flatMap((loop, at) => [
      ...(at > 0 ? [""] : []),
      `${loopName(loop)}, ${loop.counts ? countsLine(loop.counts) : "not begun"}`,
      ...(loop.items.length > 0 ? table(["ITEM", "STATE", "ACTION", "DETAIL"], loop.items.map(rowOf)) : [])
    ])
  )
}
