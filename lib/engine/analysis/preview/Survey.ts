/**
 * Follows a plan on from where a dry run left it. It first finds how each node would end if the walk came to it, from
 * the leaves up, and then how likely the walk is to come to it, from the root down.
 */
import * as Exit from "effect/Exit"
import type { Graph, GraphNode } from "../../../flow/graph/model.ts"
import { attempt, callResult, constantExit } from "../../../flow/interpreter/values.ts"
import * as Planned from "../../../plan/Planned.ts"
import { resolve } from "../../../plan/template.ts"
import type { NodeState } from "../../../store/entries.ts"
import { after, any, atMost, both, certain, type Chance, either, giving, ifTrouble, impossible } from "./chance.ts"
import { may, never, type Prospect, prospects } from "./chance.ts"
import { isBind, leewayOf, mayFailEarly, ofAll, ofRace } from "./joins.ts"

/** What is known before the survey. */
export interface Ground {
  readonly exitOf: (node: GraphNode) => Exit.Exit<unknown, unknown> | undefined
  readonly stateOf: (node: GraphNode) => NodeState | undefined
  /** The prospect of a call that has not settled. What is not known of `input` is a Planned. */
  readonly call: (node: GraphNode, input: unknown, isKnown: boolean) => Prospect
}

const computing = (source: Prospect, compute: (value: unknown) => unknown): Prospect => {
  if (!source.result) return source
  const exit = attempt(() => compute(source.result!.value))
  return followedBy(source, Exit.isSuccess(exit) ? giving(exit.value) : prospects.defect)
}

const followedBy = (first: Prospect, next: Prospect): Prospect => {
  const then = after(first.succeeds, next)
  return { ...then, fails: any(first.fails, then.fails) }
}

export class Survey {
  readonly #prospects: Array<Prospect> = []
  /** The chance that each node begins, once its parent has. */
  readonly #entries: Array<Chance> = []
  readonly #reaches: Array<Chance> = []
  readonly #leeways: Array<Chance> = []

  constructor(
    readonly graph: Graph,
    readonly ground: Ground
  ) {
    const topDown = graph.nodes.toReversed()
    for (const node of graph.nodes) this.#prospects[node.index] = this.#assess(node)
    for (const node of topDown) this.#arriveAt(node)
  }

  get root(): GraphNode {
    return this.graph.nodes.at(-1)!
  }

  readonly prospectOf = (node: GraphNode): Prospect => this.#prospects[node.index]!

  /** The chance that the walk begins this node. */
  reachOf(node: GraphNode): Chance {
    return this.#reaches[node.index]!
  }

  /** Less than certain if something beside the node may end the walk, or win a race, while it is under way. */
  leewayOf(node: GraphNode): Chance {
    return this.#leeways[node.index] ?? certain
  }

  /** An arm is entered only once what it reads is there, so only the first half of a bind is ever waited for. */
  readonly awaitedBy = ({ reads, gates }: GraphNode): ReadonlyArray<GraphNode> =>
    [...reads, ...gates].filter(({ role }) => role === "first")

  #assess(node: GraphNode): Prospect {
    const exit = this.ground.exitOf(node)
    const ready = ofAll(this.awaitedBy(node).map(this.prospectOf)).succeeds
    this.#entries[node.index] = ready
    if (exit) return Exit.isSuccess(exit) ? giving(exit.value) : prospects.failure
    if (this.ground.stateOf(node) === "skipped") return prospects.nothing
    if (node.children.length === 0 && node.kind !== "All") return after(ready, this.#leaf(node))
    return after(ready, { ...this.#composite(node), defects: this.#defectsBeneath(node) })
  }

  /** Call it once the children have been entered. */
  #defectsBeneath({ children }: GraphNode): Prospect["defects"] {
    const failing = children
      .filter((child) => both(this.#entries[child.index]!, this.prospectOf(child).fails).ever >= may)
      .map((child) => this.prospectOf(child).defects)
    if (!failing.some(Boolean)) return undefined
    return failing.every((defects) => defects === "all") ? "all" : "some"
  }

  #leaf(node: GraphNode): Prospect {
    if (node.kind === "Fail") return prospects.failure
    const results = new Map(
      node.reads.map((read) => [read.id, read.role !== "protected" && this.prospectOf(read).result])
    )
    const isKnown = [...results.values()].every(Boolean)
    const input = attempt(() =>
      resolve(node.input!, (id) => {
        const result = results.get(id)
        return result ? result.value : Planned.make(id)
      })
    )
    const value = Exit.isSuccess(input) ? input.value : undefined
    const isExact = isKnown && Exit.isSuccess(input)
    if (node.kind !== "Succeed") return this.ground.call(node, value, isExact)
    const exit = isExact ? constantExit(node, value) : undefined
    return exit && Exit.isSuccess(exit) ? giving(exit.value) : { succeeds: certain, fails: impossible }
  }

  #enter(child: GraphNode, entry: Chance): Prospect {
    this.#entries[child.index] = both(entry, this.#entries[child.index]!)
    return after(entry, this.prospectOf(child))
  }

  #composite(node: GraphNode): Prospect {
    const { ast, children } = node
    const members = children.map(this.prospectOf)
    const [first, second] = members as [Prospect, Prospect]
    if (ast._tag === "Race") {
      const deciders = children.filter((child) => this.ground.stateOf(child) !== "skipped")
      return deciders.length < children.length
        ? ofAll(deciders.map(this.prospectOf))
        : ofRace(ast.mode, ast.count, members)
    }
    if (ast._tag === "All") {
      const named = members.flatMap(({ result }, at) => (result ? [[children[at]!.name!, result.value] as const] : []))
      return {
        ...ofAll(members),
        result: named.length === members.length ? { value: Object.fromEntries(named) } : undefined
      }
    }
    if (isBind(node)) return { ...ofAll(members), result: second.result }
    if (ast._tag === "Map") return computing(first, (value) => ast.f(value as never))
    if (ast._tag === "Branch")
      return this.#branch(
        node,
        computing(first, (value) => ast.predicate(value as never))
      )
    if (ast._tag === "Catch") return this.#recovery(node, ast.error !== undefined)
    if (ast._tag !== "AndThen") return computing(first, (value) => callResult(node, value))
    this.#enter(children[1]!, first.succeeds)
    return followedBy(first, second)
  }

  #branch({ children }: GraphNode, decision: Prospect): Prospect {
    const [yes, no] = [children[1]!, children[2]!]
    if (decision.result) {
      const [taken, other] = decision.result.value ? [yes, no] : [no, yes]
      this.#enter(taken, decision.succeeds)
      this.#enter(other, impossible)
      return followedBy(decision, this.prospectOf(taken))
    }
    for (const arm of [yes, no]) this.#enter(arm, atMost(may, decision.succeeds))
    const [a, b] = [this.prospectOf(yes), this.prospectOf(no)]
    return followedBy(decision, { succeeds: either(a.succeeds, b.succeeds), fails: either(a.fails, b.fails) })
  }

  #recovery({ children }: GraphNode, isSelective: boolean): Prospect {
    const [tried, handler] = [children[0]!, children[1]!]
    const { succeeds, fails, result, defects } = this.prospectOf(tried)
    if (defects === "all") {
      this.#enter(handler, atMost(ifTrouble, fails))
      return { succeeds, fails }
    }
    const mayPassOver = isSelective || defects === "some"
    // The dry run has offered a settled failure to the catch, which would have settled too had it passed it over.
    const isCaught = this.ground.exitOf(tried) !== undefined
    const recovered = this.#enter(handler, mayPassOver && !isCaught ? atMost(may, fails) : fails)
    const escapes = isCaught ? impossible : atMost(mayPassOver ? may : ifTrouble, fails)
    return {
      succeeds: any(succeeds, recovered.succeeds),
      fails: any(escapes, recovered.fails),
      result: recovered.succeeds.ever === never ? result : succeeds.ever === never ? recovered.result : undefined
    }
  }

  #arriveAt(node: GraphNode): void {
    const { parent, children, index } = node
    const state = this.ground.stateOf(node)
    const leeway = this.leewayOf(node)
    const ahead = both(both(parent ? this.reachOf(parent) : certain, this.#entries[index]!), leeway)
    this.#reaches[index] = state === undefined ? ahead : state === "skipped" ? impossible : certain

    const members = children.map(this.prospectOf)
    if (isBind(node) && !this.ground.exitOf(children[0]!) && !mayFailEarly(node, this)) members[1] = prospects.nothing
    const leeways = node.kind === "All" || node.kind === "Race" || isBind(node) ? leewayOf(node, members) : []
    for (const [at, child] of children.entries()) this.#leeways[child.index] = both(leeway, leeways[at] ?? certain)
  }
}
