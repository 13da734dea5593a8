/** What a round's latest `carried` entry says, by node id. */
import type { CarriedNode, EntryData } from "./entries.ts"
import type { Step } from "./history.ts"

export interface Carried {
  readonly byNode: ReadonlyMap<string, CarriedNode>
  /** The node of each carried key or child's id. Of nodes that share a step, the first. */
  readonly ids: ReadonlyMap<string, string>
  /** The same, for those that the run has yet to come back to. */
  readonly ahead: Map<string, string>
  readonly retired: ReadonlySet<string>
}

export const carriedBy = ({ nodes, retired }: EntryData["carried"], nodeIds: ReadonlyArray<string>): Carried => {
  const nodeOf = ({ node, address }: CarriedNode) => address ?? nodeIds[node]!
  const nodeOfEach = (some: typeof nodes) => new Map(some.toReversed().map((carried) => [carried.id, nodeOf(carried)]))
  return {
    byNode: new Map(nodes.map((carried) => [nodeOf(carried), carried])),
    ids: nodeOfEach(nodes),
    ahead: nodeOfEach(nodes.filter(({ standing }) => standing === "ahead")),
    retired: new Set(retired)
  }
}

/** What a round carries from its opening on. */
export const carriedFrom = ({ heritage }: EntryData["round"]): Carried => {
  const { pins = [], retired } = heritage ?? {}
  const nodes = pins.map(({ id, action, inputDigest, child, execution }, node) => {
    return { node, id, action, inputDigest, child, execution }
  })
  const nodeIds = pins.map(({ node }) => node)
  return carriedBy({ nodes, retired }, nodeIds)
}

/** The key of the outermost step around this one, or its own. */
export const outermostKey = (steps: ReadonlyMap<string, Step>, key: string): string => {
  // The bound is for a damaged record, in which steps may enclose each other.
  for (let hops = steps.size; hops > 0; hops--) {
    const parent = steps.get(key)?.attempts[0]!.data.parent
    if (parent === undefined || !steps.has(parent)) break
    key = parent
  }
  return key
}

/** Gives each outermost step a node, and the steps inside it the same. */
export const assignNodes = (steps: Map<string, Step>, nodeOf: (outermost: Step) => string | undefined): void => {
  const assigned = [...steps.values()].map((step) => [step, nodeOf(steps.get(outermostKey(steps, step.key))!)] as const)
  for (const [step, nodeId] of assigned) steps.set(step.key, { ...step, nodeId })
}
