import { useQueries, type UseQueryResult } from "@tanstack/react-query"
import { useMemo } from "react"
import type { GraphNode, NodeDetail, RunWait } from "../../lib/api/client.ts"
import { isObject } from "../form/shape.ts"
import { isQuestion, isSignal } from "../graph/nodeLook.ts"
import { runQueries } from "./queries.ts"

/** Each costs one request, once. */
const mostLookedUp = 24

/** The name of a question or signal is in its input, since a plan holds no values. */
export const nameOf = (node: NodeDetail | undefined) => {
  const input = node && (isQuestion(node) || isSignal(node)) ? node.steps[0]?.input : undefined
  return isObject(input) && typeof input.name === "string" ? input.name : undefined
}

const namesIn = (results: Array<UseQueryResult<NodeDetail>>) =>
  results.flatMap(({ data }) => (nameOf(data) === undefined ? [] : [[data!.id, nameOf(data)!] as const]))

const mayHaveInput = ({ state }: GraphNode) => state !== "pending" && state !== "running" && state !== "per_item"

/** The names of the questions and signals that a round has reached, by node id. */
export const useNames = (id: string, round: number, nodes: ReadonlyArray<GraphNode>, waits: ReadonlyArray<RunWait>) => {
  const asking = useMemo(
    () => nodes.filter((node) => (isQuestion(node) || isSignal(node)) && mayHaveInput(node)).slice(0, mostLookedUp),
    [nodes]
  )
  const found = useQueries({
    queries: asking.map((node) => runQueries.wholeNode(id, round, node.id, "begun")),
    combine: namesIn
  })
  return useMemo(() => {
    const open = waits.flatMap(({ node, taskId, subject, signal }) => {
      const name = taskId ? subject : signal
      return node !== undefined && name !== undefined ? [[node, name] as const] : []
    })
    return new Map([...found, ...open])
  }, [found, waits])
}
