/**
 * How likely the walk is to begin each node. That depends on what runs beside the node too: a step that would
 * otherwise be sure to run only may, if a rival can win the race around it first.
 */
import type { GraphNode } from "../../../flow/graph/model.ts"
import { both, certain, impossible, type Likelihood, may, nowAndEver, will } from "./likelihood.ts"
import { isBind, isJoin } from "./nodeKinds.ts"
import { type Prediction, predictions } from "./prediction.ts"
import { neededToSettle, producersOf, type WalkAhead } from "./walkAhead.ts"

/** For each member of a join, the likelihood that the others leave it to finish. */
const leftToFinishIn = (join: GraphNode, members: ReadonlyArray<Prediction>): ReadonlyArray<Likelihood> => {
  const maySettleWithout = (ending: "succeeds" | "fails") => {
    const all = nowAndEver((when) => members.filter((member) => member[ending][when] >= may).length)
    return (member: Prediction, when: keyof Likelihood) =>
      all[when] - (member[ending][when] >= may ? 1 : 0) >= neededToSettle(join)[ending]
  }
  const [maySucceed, mayFail] = [maySettleWithout("succeeds"), maySettleWithout("fails")]
  return members.map((member) => nowAndEver((when) => (maySucceed(member, when) || mayFail(member, when) ? may : will)))
}

/** Whether the second half of a `bindPlanned` may fail while its producer is still under way. */
const mayFailEarly = ({ children }: GraphNode, { predictionOf }: WalkAhead): boolean => {
  const unfinished = new Set([children[0]!])
  const meanwhile = (node: GraphNode): { readonly succeeds: boolean; readonly fails: boolean } => {
    if (producersOf(node).some((other) => unfinished.has(other))) return { succeeds: false, fails: false }
    const prediction = predictionOf(node)
    const atBest = { succeeds: prediction.succeeds.ever >= may, fails: prediction.fails.ever >= may }
    const [first] = node.children
    if (!first) return atBest
    if (!isJoin(node)) {
      const { succeeds, fails } = meanwhile(first)
      return succeeds || fails ? atBest : { succeeds, fails }
    }
    const members = node.children.map((child) => {
      const member = meanwhile(child)
      if (!member.succeeds) unfinished.add(child)
      return member
    })
    const succeeds = members.filter((one) => one.succeeds).length >= neededToSettle(node).succeeds
    return { succeeds, fails: atBest.fails && members.some((one) => one.fails) }
  }
  return predictionOf(children[1]!).fails.ever >= may && meanwhile(children[1]!).fails
}

export const reachIn = (walk: WalkAhead) => {
  const { exitOf, stateOf } = walk.assume
  const [begins, leftToFinish]: [Array<Likelihood>, Array<Likelihood>] = [[], []]
  for (const node of walk.graph.nodes.toReversed()) {
    const { parent, children, index } = node
    const state = stateOf?.(node)
    const own = (leftToFinish[index] ??= certain)
    const ahead = both(both(begins[parent?.index ?? -1] ?? certain, walk.entryOf(node)), own)
    begins[index] = state === undefined ? ahead : state === "skipped" ? impossible : certain

    const members = isJoin(node) ? children.map(walk.predictionOf) : []
    if (isBind(node) && !exitOf?.(children[0]!) && !mayFailEarly(node, walk)) members[1] = predictions.neverEnds
    const ofMembers = leftToFinishIn(node, members)
    for (const [at, child] of children.entries()) leftToFinish[child.index] = both(own, ofMembers[at] ?? certain)
  }
  return {
    /** The likelihood that the walk begins this node. */
    reachOf: ({ index }: GraphNode): Likelihood => begins[index]!,
    /** Less than certain if something beside the node may end the walk, or win a race, while it is under way. */
    leftToFinish: ({ index }: GraphNode): Likelihood => leftToFinish[index]!
  }
}
