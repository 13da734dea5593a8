/** Reads, from a dry run and the survey beyond it, what becomes of each step. */
import * as Exit from "effect/Exit"
import type { Graph, GraphNode } from "../../flow/graph/model.ts"
import { calleeOf } from "../../flow/interpreter/pages.ts"
import type { NodeState, Tier } from "../../store/entries.ts"
import { lastAttempt } from "../../store/history.ts"
import { consentToRetry } from "../round/retry.ts"
import { detailOf } from "../round/Waits.ts"
import {
  after,
  both,
  certain,
  type Chance,
  chance,
  impossible,
  may,
  never,
  type Prospect,
  prospects,
  will
} from "./chance.ts"
import type { DryRun } from "./dryRun.ts"
import { Lookout, type Sighting, type Standing } from "./Lookout.ts"
import { addCalls, type Calls, type NodeEffect } from "./model.ts"
import { systemTags } from "./waitsAhead.ts"

const tiers: ReadonlyArray<Tier> = ["sealed", "compensable", "irreversible"]

const isCall = ({ kind, children }: GraphNode) =>
  children.length === 0 && (kind === "ActionCall" || kind === "FlowCall")
const isSystem = ({ ast }: GraphNode) => ast._tag === "ActionCall" && systemTags.includes(ast.action.name)

const tierOf = (node: GraphNode, { beyond }: Sighting): Tier | undefined => {
  if (node.ast._tag === "ActionCall") return node.ast.action.tier
  const other = beyond.get(node)
  const inside = other?.survey.graph.nodes.filter(isCall).map((call) => tierOf(call, other))
  if (inside?.includes("irreversible")) return "irreversible"
  return !inside || inside.includes(undefined)
    ? undefined
    : (tiers.findLast((tier) => inside.includes(tier)) ?? "sealed")
}

type Verdict = Pick<NodeEffect, "effect" | "mayRunNow" | "underWay">

const mayRunNow: Verdict = { effect: "undecided", mayRunNow: true }

const byReach = ({ now, ever }: Chance): Verdict | undefined => {
  if (now > never) return now === will ? { effect: "run" } : mayRunNow
  return ever === never ? undefined : { effect: ever === will ? "wait" : "undecided" }
}

/** A step that was carried over from another plan or run may be on record behind one that has yet to run. */
const keptOutcome = ({ stepAt, waits }: DryRun["round"], { id }: GraphNode): Prospect | undefined => {
  const step = stepAt.get(id)
  const last = step && lastAttempt(step)
  if (last?.state !== "outcome" || last.data.retryAt !== undefined) return undefined
  if (last.data.ok) return { succeeds: certain, fails: impossible }
  return waits.isDone(consentToRetry(last.data)) ? undefined : prospects.failure
}

/** If its input turns out to be another, the run is quarantined there. */
const isUnchecked = ({ history }: DryRun["round"], { id }: GraphNode) => history.carried.byNode.get(id)?.unchecked

const standingOf = ({ round }: DryRun, underWay: ReadonlySet<string | undefined>): Standing => {
  const { nodes, waits, stored } = round
  const lastSettled = new Map<string | undefined, number>()
  for (const wait of stored.waits.filter(({ state }) => state === "done")) {
    const { node } = detailOf(wait)
    lastSettled.set(node, Math.max(lastSettled.get(node) ?? -Infinity, wait.settledAt!))
  }
  const parkedItself = new Set(
    stored.waits.flatMap((wait) =>
      wait.state === "open" && wait.name.startsWith("Park/") ? [detailOf(wait).node] : []
    )
  )
  const ofBegun = (node: GraphNode): Prospect | undefined => {
    if (nodes.stateOf(node.id) === undefined) {
      const kept = keptOutcome(round, node)
      return kept && isUnchecked(round, node) ? after(chance(may), kept) : kept
    }
    const awaited = waits.awaitedBy(node.id).map((name) => waits.get(name)!)
    if (underWay.has(node.id)) return prospects.step
    if (awaited.length === 0) return parkedItself.has(node.id) ? prospects.either : prospects.step
    // A body that waits for several things may have had one of them since it was last entered.
    const hasNews = awaited.every(({ openedAt }) => openedAt! < (lastSettled.get(node.id) ?? -Infinity))
    return hasNews &&
      node.kind === "ActionCall" &&
      !isSystem(node) &&
      awaited.every(({ name }) => !name.startsWith("Retry/"))
      ? prospects.either
      : prospects.wait
  }
  return { waits, ofBegun, exitOf: ({ id }) => nodes.exits!.get(id), stateOf: ({ id }) => nodes.stateOf(id) }
}

export class Effects {
  readonly sighting: Sighting
  readonly nodes: ReadonlyArray<NodeEffect>
  readonly unseenFlows = new Set<string>()
  readonly #standing: Standing
  readonly #calls = new Map<string, Calls>()

  /** `underWay` are the nodes whose steps a driver has in flight. */
  constructor(
    readonly dry: DryRun,
    readonly graph: Graph,
    readonly underWay: ReadonlySet<string | undefined>
  ) {
    this.#standing = standingOf(dry, underWay)
    this.sighting = new Lookout(dry.round.core.now).sight(graph, this.#standing)
    this.nodes = graph.nodes.filter(isCall).flatMap((node) => {
      const verdict = this.#verdictOn(node)
      if (!verdict) return []
      if (verdict.effect === "run" || verdict.mayRunNow) this.#count(node, this.sighting, verdict.effect === "run")
      const tier = tierOf(node, this.sighting)
      return [{ id: node.id, action: calleeOf(node)!, ...verdict, ...(tier && { tier }) }]
    })
  }

  get calls(): ReadonlyArray<Calls> {
    return [...this.#calls.values()]
  }

  /** The state to draw each node in. One that can no longer be reached is skipped. */
  get states(): ReadonlyArray<NodeState | undefined> {
    return this.graph.nodes.map((node) => {
      const exit = this.#standing.exitOf(node)
      if (exit) return Exit.isSuccess(exit) ? "built" : "failed"
      if (this.sighting.survey.reachOf(node).ever === never) return "skipped"
      return this.#standing.stateOf(node) && "waiting"
    })
  }

  #verdictOn(node: GraphNode): Verdict | undefined {
    const { survey, turns } = this.sighting
    const state = this.#standing.stateOf(node)
    const turn = turns.get(node)
    if (turn) return byReach(turn)
    if (this.#standing.exitOf(node)) return { effect: "replay" }
    if (this.underWay.has(node.id) && state) return { effect: "wait", underWay: true }
    // It begins, and is cut off at once by the end of its race or its round.
    if (state === "skipped") return this.dry.starting.has(node.id) ? mayRunNow : undefined
    if (state === undefined) return this.#ahead(node, survey.reachOf(node))

    const leeway = survey.leewayOf(node)
    const prospect = this.#standing.ofBegun(node)
    if (prospect === prospects.wait) return { effect: leeway.now === will ? "wait" : "undecided" }
    if (prospect === prospects.either && !this.dry.starting.has(node.id)) return mayRunNow
    // Whatever has to wait for its turn, or for the last seconds of a backoff, may be overtaken meanwhile.
    const isPrompt =
      this.dry.starting.has(node.id) &&
      node.kind === "ActionCall" &&
      !node.effects &&
      tierOf(node, this.sighting) !== "compensable"
    return isPrompt || leeway.now === will ? { effect: "run" } : mayRunNow
  }

  #ahead(node: GraphNode, reach: Chance): Verdict | undefined {
    if (reach.ever > never && keptOutcome(this.dry.round, node)) {
      return { effect: isUnchecked(this.dry.round, node) ? "undecided" : "replay" }
    }
    if (!isSystem(node)) return byReach(reach)
    const { succeeds, fails } = this.sighting.survey.prospectOf(node)
    if (reach.now === will && (succeeds.now === will || fails.now === will)) return { effect: "replay" }
    return byReach({ now: never, ever: reach.ever })
  }

  /** Counts a call that will or may begin, and all that it leads to in another flow. */
  #count(node: GraphNode, sighting: Sighting, isSure: boolean): void {
    const { ast } = node
    if (ast._tag === "ActionCall") {
      const { name: action, tier } = ast.action
      return addCalls(this.#calls, { action, tier, will: isSure ? 1 : 0, may: isSure ? 0 : 1 })
    }
    const other = sighting.beyond.get(node)
    if (!other) return void this.unseenFlows.add(calleeOf(node)!)
    const leeway = sighting.turns.has(node) ? certain : sighting.survey.leewayOf(node)
    for (const call of other.survey.graph.nodes.filter((one) => isCall(one) && !isSystem(one))) {
      const { now } = both(leeway, other.turns.get(call) ?? other.survey.reachOf(call))
      if (now > never) this.#count(call, other, isSure && now === will)
    }
  }
}
