/**
 * Follows a plan on from what its run has settled, supposing one answer and that every step succeeds. Maps and
 * predicates run where their values are known. A step's result never is, so a decision on one is left open.
 */
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import { isOutcome } from "../../flow/Flow/outcome.ts"
import type * as Graph from "../../flow/Graph.ts"
import { tag as questionTag } from "../../flow/human/ask.ts"
import { caught, constantExit } from "../../flow/interpreter/values.ts"
import type { FlowCallee } from "../../plan/ast.ts"
import * as Planned from "../../plan/Planned.ts"
import { resolve } from "../../plan/template.ts"
import { hasFailed, hasSucceeded, onward, OtherFlows, valueOf } from "../lookahead.ts"
import type { Foreseen } from "./model.ts"

/** What stands between now and a node. */
interface Lead {
  readonly followsAnswer: boolean
  /** A step must finish first. */
  readonly isPending: boolean
  /** Another question, signal, timer or child must come first. */
  readonly isBlocked: boolean
  /** The way here has a decision on it that cannot be known. */
  readonly isUndecided?: boolean
}

export interface Prospect {
  /** Nothing if it is not known. */
  readonly exit: Exit.Exit<unknown, unknown> | undefined
  readonly lead: Lead
}

interface Place {
  readonly lead: Lead
  readonly isDoubtful: boolean
  /** The flows that have been entered on the way here, which is how a loop is noticed. */
  readonly flows: ReadonlyArray<string>
}

export interface Known {
  readonly settled: ReadonlyMap<string, Exit.Exit<unknown, unknown>>
  readonly hasBegun: (nodeId: string) => boolean
  readonly isSkipped: (nodeId: string) => boolean
  readonly question: string
  readonly answer: unknown
}

const clear: Lead = { followsAnswer: false, isPending: false, isBlocked: false }

const join = (leads: ReadonlyArray<Lead | undefined>): Lead => ({
  followsAnswer: leads.some((lead) => lead?.followsAnswer),
  isPending: leads.some((lead) => lead?.isPending),
  isBlocked: leads.some((lead) => lead?.isBlocked),
  isUndecided: leads.some((lead) => lead?.isUndecided)
})

export class Outlook {
  readonly steps: Array<Foreseen> = []
  readonly #prospects = new Map<string, Prospect>()
  hasMetQuestion = false
  readonly #others = new OtherFlows()

  constructor(readonly known: Known) {}

  follow(graph: Graph.Graph, flow: string): Prospect {
    return this.#visit(graph.nodes.at(-1)!, { lead: clear, isDoubtful: false, flows: [flow] })
  }

  #prospectOf(nodeId: string): Prospect {
    return this.#prospects.get(nodeId) ?? { exit: this.known.settled.get(nodeId), lead: clear }
  }

  #visit(node: Graph.GraphNode, place: Place): Prospect {
    const prospect = this.known.settled.has(node.id) ? this.#prospectOf(node.id) : this.#work(node, place)
    this.#prospects.set(node.id, prospect)
    return prospect
  }

  #work(node: Graph.GraphNode, outer: Place): Prospect {
    const { ast, children, gates } = node
    const place = { ...outer, lead: join([outer.lead, ...gates.map(({ id }) => this.#prospectOf(id).lead)]) }
    if (ast._tag === "All" || ast._tag === "Race") return this.#members(node, place)
    const reads = node.input?.references.map((reference) => this.#prospectOf(reference.node)) ?? []
    const here = node.input ? { ...place, lead: join([place.lead, ...reads.map(({ lead }) => lead)]) } : place
    if (!children[0]) return this.#leaf(node, here, reads.every(hasSucceeded))

    const first = this.#visit(children[0], here)
    const next = (child: Graph.GraphNode, more?: Partial<Place>) =>
      this.#visit(child, { ...place, lead: first.lead, ...more })
    if (ast._tag === "Catch") {
      const error = first.exit && Exit.isFailure(first.exit) ? caught(ast.error, first.exit.cause) : Option.none()
      if (Option.isNone(error)) return first
      this.#prospects.set(children[0].id, { exit: Exit.succeed(error.value), lead: first.lead })
      return next(children[1]!)
    }
    if (hasFailed(first)) return first
    if (ast._tag === "AndThen") {
      const then = next(children[1]!, ast.mode === "bind" ? { lead: place.lead } : {})
      return { exit: then.exit, lead: join([first.lead, then.lead]) }
    }
    if (!first.exit) {
      const arms = children.slice(1).map((arm) => next(arm, { isDoubtful: true }).lead)
      return {
        exit: undefined,
        lead: { ...join([first.lead, ...arms]), isUndecided: first.lead.isUndecided || arms.length > 0 }
      }
    }
    const way = onward(node, valueOf(first))
    return Exit.isExit(way) ? { ...first, exit: way } : next(way)
  }

  #members({ ast, children }: Graph.GraphNode, place: Place): Prospect {
    const members = children
      .filter(({ id }) => !this.known.isSkipped(id))
      .map((child) => ({ name: child.name!, ...this.#visit(child, place) }))
    const leadOf = (some: ReadonlyArray<Prospect>) => join([place.lead, ...some.map(({ lead }) => lead)])
    const byName = (some: typeof members) =>
      Exit.succeed(Object.fromEntries(some.map((member) => [member.name, valueOf(member)])))
    if (ast._tag !== "Race") {
      return (
        members.find(hasFailed) ?? {
          exit: members.every(hasSucceeded) ? byName(members) : undefined,
          lead: leadOf(members)
        }
      )
    }
    const immediate = members.filter(({ exit, lead }) => exit && !lead.isPending)
    const winners = (ast.mode === "race" ? immediate : immediate.filter(hasSucceeded)).slice(0, ast.count)
    if (winners.length === ast.count)
      return { exit: ast.mode === "quorum" ? byName(winners) : winners[0]!.exit, lead: leadOf(winners) }
    const standing = members.filter(
      (member) => ast.mode === "race" || !immediate.includes(member) || hasSucceeded(member)
    )
    if (standing.length < ast.count) return immediate.findLast(hasFailed)!
    const isBlocked = standing.filter(({ lead }) => !lead.isBlocked).length < ast.count
    return { exit: undefined, lead: { ...leadOf(members), isBlocked } }
  }

  #leaf(node: Graph.GraphNode, place: Place, isKnown: boolean): Prospect {
    const { ast } = node
    const { lead } = place
    const input = resolve(node.input!, (id) => {
      const prospect = this.#prospectOf(id)
      return hasSucceeded(prospect) ? valueOf(prospect) : Planned.make(id)
    })
    if (ast._tag === "Succeed" || ast._tag === "Fail") {
      return { exit: isKnown || ast._tag === "Fail" ? constantExit(node, input) : undefined, lead }
    }
    const hasBegun = this.known.hasBegun(node.id)
    const unknown = (isWait: boolean): Prospect => ({
      exit: undefined,
      lead: { ...lead, isPending: true, isBlocked: lead.isBlocked || isWait }
    })
    if (ast._tag === "FlowCall")
      return hasBegun || !lead.followsAnswer
        ? unknown(true)
        : (this.#enter(node, ast.flow, isKnown ? input : undefined, place) ?? unknown(true))
    if (ast._tag !== "ActionCall") return unknown(false)

    const { name, tier } = ast.action
    if (
      name === questionTag &&
      place.flows.length === 1 &&
      Predicate.isObject(input) &&
      input.name === this.known.question
    ) {
      this.hasMetQuestion = true
      return { exit: Exit.succeed(this.known.answer), lead: { ...lead, followsAnswer: true } }
    }
    if (!hasBegun && lead.followsAnswer) this.#note(node, place, { kind: "action", name, tier })
    return unknown(name.startsWith("system/"))
  }

  /** Gives nothing if the other flow's plan cannot be known yet, as when its payload is not. */
  #enter(node: Graph.GraphNode, flow: FlowCallee, payload: unknown, place: Place): Prospect | undefined {
    const graph = payload === undefined ? undefined : this.#others.planOf(flow, payload, place.flows, `${node.id}/`)
    if (!graph) {
      this.#note(node, place, { kind: "flow", name: flow._tag })
      return undefined
    }
    const prospect = this.#visit(graph.nodes.at(-1)!, {
      ...place,
      flows: [...place.flows, flow._tag]
    })
    const value = valueOf(prospect)
    if (!isOutcome(value)) return prospect
    return value._tag === "Done" ? { ...prospect, exit: Exit.succeed(value.value) } : undefined
  }

  #note(
    node: Graph.GraphNode,
    { lead, isDoubtful, flows }: Place,
    step: Pick<Foreseen, "kind" | "name" | "tier">
  ): void {
    const when = isDoubtful ? "maybe" : lead.isBlocked ? "later" : "next"
    this.steps.push({ ...step, when, ...(flows.length === 1 ? { node: node.id } : { flow: flows.at(-1)! }) })
  }
}
