/** The prospects of nodes whose members run side by side, and what one member can do to the others. */
import type { GraphNode } from "../../../flow/graph/model.ts"
import { any, atLeast, both, byHorizon, certain, type Chance, impossible, may, type Prospect, will } from "./chance.ts"

export const isBind = ({ ast }: GraphNode): boolean => ast._tag === "AndThen" && ast.mode === "bind"

export const ofAll = (members: ReadonlyArray<Prospect>): Prospect => ({
  succeeds: members.reduce((sofar, { succeeds }) => both(sofar, succeeds), certain),
  fails: members.reduce((sofar, { fails }) => any(sofar, fails), impossible)
})

/** `count` successes decide it, or else the failures that put those out of reach. In a `race`, the first of either. */
export const ofRace = (mode: string, count: number, members: ReadonlyArray<Prospect>): Prospect => {
  const succeeds = atLeast(
    count,
    members.map((member) => member.succeeds)
  )
  const fails = atLeast(
    mode === "race" ? 1 : members.length - count + 1,
    members.map((member) => member.fails)
  )
  const unless = (own: Chance, rival: Chance) =>
    byHorizon((at) => (rival[at] >= may ? Math.min(may, own[at]) : own[at]))
  return { succeeds: unless(succeeds, fails), fails: unless(fails, succeeds) }
}

/** For each member, the most that can be said of its later steps: they only may run, if the others can end it all. */
export const leewayOf = ({ ast }: GraphNode, members: ReadonlyArray<Prospect>): ReadonlyArray<Chance> => {
  const successesNeeded = ast._tag === "Race" ? ast.count : Infinity
  const failuresNeeded = ast._tag === "Race" && ast.mode !== "race" ? members.length - ast.count + 1 : 1
  const tally = (ending: "succeeds" | "fails") => {
    const all = byHorizon((at) => members.filter((member) => member[ending][at] >= may).length)
    return (but: Prospect, at: keyof Chance) => all[at] - (but[ending][at] >= may ? 1 : 0)
  }
  const [successes, failures] = [tally("succeeds"), tally("fails")]
  return members.map((member) =>
    byHorizon((at) => (successes(member, at) >= successesNeeded || failures(member, at) >= failuresNeeded ? may : will))
  )
}

export interface Links {
  readonly prospectOf: (node: GraphNode) => Prospect
  /** The nodes that must succeed before this one begins. */
  readonly awaitedBy: (node: GraphNode) => ReadonlyArray<GraphNode>
}

/** Whether the second half of a bind may fail while the first is still under way. */
export const mayFailEarly = (bind: GraphNode, { prospectOf, awaitedBy }: Links): boolean => {
  const unfinished = new Set([bind.children[0]!])
  const alone = (node: GraphNode): { readonly succeeds: boolean; readonly fails: boolean } => {
    if (awaitedBy(node).some((other) => unfinished.has(other))) return { succeeds: false, fails: false }
    const prospect = prospectOf(node)
    const atBest = { succeeds: prospect.succeeds.ever >= may, fails: prospect.fails.ever >= may }
    const [first] = node.children
    if (!first) return atBest
    if (node.kind !== "All" && node.kind !== "Race" && !isBind(node)) {
      const { succeeds, fails } = alone(first)
      return succeeds || fails ? atBest : { succeeds, fails }
    }
    const members = node.children.map((child) => {
      const member = alone(child)
      if (!member.succeeds) unfinished.add(child)
      return member
    })
    const hasSuccess = node.kind === "Race" ? members.some((one) => one.succeeds) : members.every((one) => one.succeeds)
    return { succeeds: hasSuccess, fails: atBest.fails && members.some((one) => one.fails) }
  }
  const next = bind.children[1]!
  return prospectOf(next).fails.ever >= may && alone(next).fails
}
