/** Which nodes of two plans are the same node, going by their shapes alone. */
import type { PlanNode, StoredPlan } from "../../../store/entries.ts"
import { nodeIds } from "../../../store/history.ts"
import { append, getOrCreate } from "../../values/maps.ts"

/** How many new nodes, such as maps, may have come between a node and its parent. */
const mostWrappers = 3

export const labelOf = ({ kind, mode, action }: PlanNode): string => JSON.stringify([kind, mode, action])

/** Numbers each subtree by its shape. Two have the same number if they differ in nothing but their inputs. */
const outline = (plan: StoredPlan, known: Map<string, number>) => {
  const children = plan.nodes.map(() => new Map<string, number>())
  const shapes: Array<number> = []
  const byShape = new Map<number, Array<number>>()
  for (const [at, node] of plan.nodes.entries()) {
    const text = JSON.stringify([labelOf(node), [...children[at]!].map(([segment, child]) => [segment, shapes[child]])])
    const shape = getOrCreate(known, text, () => known.size)
    shapes.push(shape)
    append(byShape, shape, at)
    children[node.parent ?? -1]?.set(node.segment, at)
  }
  return { nodes: plan.nodes, ids: nodeIds(plan), children, shapes, byShape }
}

/** From positions in `before` to positions in `after`. The `given` pairs stand, whatever the shapes suggest. */
export const pairNodes = (
  before: StoredPlan,
  after: StoredPlan,
  given: Iterable<readonly [from: number, to: number]> = []
): ReadonlyMap<number, number> => {
  const known = new Map<string, number>()
  const [old, now] = [outline(before, known), outline(after, known)]
  const pairs = new Map<number, number>()
  const taken = new Set<number>()
  const pair = (from: number, to: number | undefined) => {
    if (to === undefined || pairs.has(from) || taken.has(to)) return
    if (labelOf(old.nodes[from]!) !== labelOf(now.nodes[to]!)) return
    pairs.set(from, to)
    taken.add(to)
  }
  for (const [from, to] of given) pair(from, to)
  pair(old.nodes.length - 1, now.nodes.length - 1)

  // Parents come last, so the largest parts that are intact are found first.
  for (const [from, { parent, segment }] of [...old.nodes.entries()].toReversed()) {
    const shape = old.shapes[from]!
    const inPlace = now.children[pairs.get(parent ?? -1) ?? -1]?.get(segment)
    if (inPlace !== undefined && now.shapes[inPlace] === shape) pair(from, inPlace)
    if (old.byShape.get(shape)!.length === 1 && now.byShape.get(shape)?.length === 1)
      pair(from, now.byShape.get(shape)![0])
  }

  const leaves = [...old.nodes.keys()].filter((from) => old.children[from]!.size === 0)
  const positions = new Map(now.ids.map((id, to) => [id, to]))
  for (const from of leaves) pair(from, positions.get(old.ids[from]!))
  const free = new Map<number, Array<number>>()
  for (const to of [...now.nodes.keys()].toReversed()) if (!taken.has(to)) append(free, now.shapes[to]!, to)
  for (const from of leaves) if (!pairs.has(from)) pair(from, free.get(old.shapes[from]!)?.pop())

  for (const from of old.nodes.keys()) {
    for (const child of old.children[from]!.values()) {
      let above = pairs.get(child)
      for (let hops = 0; hops < mostWrappers; hops++) pair(from, (above = now.nodes[above ?? -1]?.parent))
    }
  }
  return pairs
}
