/**
 * Carries the loops that an adoption or a retry keeps. Finished items are not read: they follow the moves of the
 * template's nodes. Each step of an open item is carried by itself, like a step of the round.
 */
import * as Effect from "effect/Effect"
import type { Graph, GraphNode } from "../../../flow/graph/model.ts"
import { memberName, verdictName } from "../../../flow/interpreter/verdict.ts"
import type { StoredPlan } from "../../../store/entries.ts"
import { nodeIds, type RecordedPlan } from "../../../store/history.ts"
import { type Moves, sizeOfRanges } from "../../../store/loops/model.ts"
import { moverOf } from "../../../store/loops/moves.ts"
import { locate } from "../../../store/loops/planned.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { getOrCreate } from "../../values/maps.ts"
import { isCall } from "../lookAhead/nodeKinds.ts"
import { PlanTree } from "../lookAhead/PlanTree.ts"
import { calleeKey, calleeOf, replayAt } from "./calls.ts"
import type { CarriedVerdict } from "./JoinMatcher.ts"
import { pairNodes } from "./pairing.ts"
import { type BegunLoop, type BegunWork, mayBeIrreversible, type RoundRecord } from "./record.ts"

/** A loop's template as a plan of its own, and the position of its first node. */
const templateOf = (plan: StoredPlan, loop: number) => {
  const tree = new PlanTree(plan)
  const positions = [...tree.within(tree.children[loop]![1]!)].toReversed()
  const first = positions[0]!
  const nodes = positions.map((at) => {
    const { parent, ...node } = plan.nodes[at]!
    return parent === loop ? node : { ...node, parent: parent! - first }
  })
  const template: StoredPlan = { nodes, edges: [] }
  return { ...template, first, ids: nodeIds(template) }
}

type Template = ReturnType<typeof templateOf>

const callsTo = ({ nodes, ids }: Template, action: string | undefined) =>
  ids.filter((_, at) => isCall(nodes[at]!) && nodes[at]!.action === action)

const pairTemplates = (old: Template, now: Template): ReadonlyMap<number, number> => {
  // A named step is itself wherever it stands in its chain, even among other calls of the same action.
  const positions = new Map(now.ids.map((id, at) => [id, at]))
  const inPlace = old.ids.flatMap((id, from) => (positions.has(id) ? [[from, positions.get(id)!] as const] : []))
  const named = inPlace.filter(([from]) => old.nodes[from]!.name !== undefined)
  const pairs = new Map(pairNodes(old, now, named))
  const taken = new Set(pairs.values())
  // A call that has replaced another in its place stands for it, so that a finished item keeps what that one gave.
  for (const [from, to] of inPlace) {
    if (!pairs.has(from) && !taken.has(to) && isCall(old.nodes[from]!) && isCall(now.nodes[to]!)) pairs.set(from, to)
  }
  return pairs
}

export class LoopMoves {
  readonly moves: Moves
  /** Gives the new address of a kept loop, or of a node in one of its items. */
  readonly move: ReturnType<typeof moverOf>
  /** The positions in the new plan of the calls that are certainly the recorded ones. */
  readonly #certain = new Set<number>()

  /** `loops` are the round's own loops that are kept, each with its new address. */
  constructor(
    readonly before: RecordedPlan,
    readonly after: StoredPlan,
    readonly graph: Graph,
    loops: Iterable<readonly [from: string, to: string]>
  ) {
    this.moves = [...loops].flatMap(([from, to]) => this.#pair(locate(before, from).position!, this.positionOf(to)))
    this.move = moverOf(before, after, this.moves)
  }

  readonly positionOf = (address: string): number => locate(this.after, address).position!

  nodeAt(address: string): GraphNode {
    return { ...this.graph.nodes[this.positionOf(address)]!, id: address }
  }

  /**
   * Whether a step of an open item stands even if its input is now another. Say the template has gained a second
   * `pay`. Then only the input shows which of them is the recorded one.
   */
  takesAnyInput(work: BegunWork, to: string): boolean {
    return !work.loop && (!mayBeIrreversible(work) || this.#certain.has(this.positionOf(to)))
  }

  /** Where an item's step, child or loop goes, if the same call is there. */
  placeOf(work: BegunWork): string | undefined {
    const to = this.move(work.nodeId)
    const callee = to === undefined ? undefined : calleeOf(this.nodeAt(to))
    return callee && calleeKey(callee) === calleeKey(work) ? to : undefined
  }

  /** The same, for each piece of an item's work whose record is of use there. Run it in the flow's services. */
  targetsOf({ begun }: RoundRecord): Effect.Effect<Map<BegunWork, string>> {
    return Effect.gen({ self: this }, function* () {
      const targets = new Map<BegunWork, string>()
      for (const work of begun) {
        const to = this.placeOf(work)
        if (to !== undefined && typeof (yield* replayAt(this.nodeAt(to), work)) !== "string") targets.set(work, to)
      }
      return targets
    })
  }

  /** The verdicts of an item's joins whose winners are still there. */
  verdictsOf({ joins }: RoundRecord): Map<GraphNode, CarriedVerdict> {
    const verdicts = new Map<GraphNode, CarriedVerdict>()
    for (const join of joins) {
      const to = this.move(join.nodeId)
      if (to === undefined) continue
      const node = this.nodeAt(to)
      const deciders = join.verdict.deciders.flatMap((name) => node.children.filter((one) => memberName(one) === name))
      if (deciders.length === join.verdict.deciders.length) verdicts.set(node, { join, deciders })
    }
    return verdicts
  }

  /** The record of a loop's failure, under the loop's new address. */
  verdictOfLoop({ verdict, recorded }: BegunLoop): ReadonlyArray<WaitState> {
    return verdict ? [{ ...verdict, name: verdictName(this.move(recorded.id)!) }] : []
  }

  /** The actions and flows that a kept loop's template has gained, and those that it has lost. */
  changesTo({ recorded }: BegunLoop) {
    const { before, after } = this
    const old = templateOf(before, locate(before, recorded.id).position!)
    const now = templateOf(after, this.positionOf(this.move(recorded.id)!))
    const same = this.moves.filter(([from, to]) => before.nodes[from]!.action === after.nodes[to]!.action)
    const unpaired = ({ nodes, first }: Template, side: 0 | 1) => {
      const paired = new Set(same.map((pair) => pair[side]))
      return [...new Set(nodes.flatMap((node, at) => (isCall(node) && !paired.has(first + at) ? [node.action!] : [])))]
    }
    return { gained: unpaired(now, 1), lost: unpaired(old, 0) }
  }

  #pair(from: number, to: number): Moves {
    const [old, now] = [templateOf(this.before, from), templateOf(this.after, to)]
    const pairs = [...pairTemplates(old, now)]
    const alike = new Map<string | undefined, boolean>()
    for (const [was, is] of pairs) {
      const { action, name } = now.nodes[is]!
      const isUnmixed = getOrCreate(alike, action, () => {
        const [were, are] = [callsTo(old, action), callsTo(now, action)]
        return were.length === are.length && (are.length === 1 || were.every((id, at) => id === are[at]))
      })
      if (isUnmixed || (name !== undefined && old.ids[was] === now.ids[is])) this.#certain.add(now.first + is)
    }
    return [[from, to], ...pairs.map(([was, is]) => [old.first + was, now.first + is] as const)]
  }
}

/** How many of a loop's items have finished, are open, and have yet to begin. */
export const itemCountsOf = ({ recorded: { total, progress }, items }: Pick<BegunLoop, "recorded" | "items">) => {
  const finished = sizeOfRanges(progress.finished)
  return { finished, open: items.size, unbegun: total - finished - items.size }
}
