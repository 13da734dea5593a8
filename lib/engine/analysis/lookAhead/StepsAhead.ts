/** Says what becomes of each step of a round, from its dry run and the walk ahead of that. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { Graph, GraphNode } from "../../../flow/graph/model.ts"
import { calleeOf } from "../../../flow/interpreter/pages.ts"
import type { NodeState, Tier } from "../../../store/entries.ts"
import { lastAttempt } from "../../../store/history.ts"
import { detailOf } from "../../runtime/round/Waits.ts"
import { consentToRetry } from "../../runtime/step/retry.ts"
import type { DryRun } from "./dryRun.ts"
import { InnerActions, type Inside } from "./InnerActions.ts"
import { atMost, both, certain, impossible, type Likelihood, likelihood, may, never, will } from "./likelihood.ts"
import { addCalls, type Calls, type NodeEffect } from "./model.ts"
import { actionOf, isCall, isRace, namesOf } from "./nodeKinds.ts"
import { PlanTree } from "./PlanTree.ts"
import { onlyIf, type Prediction, predictions } from "./prediction.ts"
import { predictRound, type RoundPrediction, type RoundSoFar } from "./predictRound.ts"

const tiers: ReadonlyArray<Tier> = ["sealed", "compensable", "irreversible"]

const isSystem = ({ ast }: GraphNode) => ast._tag === "ActionCall" && ast.action.kind !== "user"

const tierOf = (node: GraphNode, { flows }: RoundPrediction): Tier | undefined => {
  if (node.ast._tag === "ActionCall") return node.ast.action.tier
  const other = flows.get(node)
  const inside = other?.walk.graph.nodes.filter(isCall).map((call) => tierOf(call, other))
  if (inside?.includes("irreversible")) return "irreversible"
  return !inside || inside.includes(undefined)
    ? undefined
    : (tiers.findLast((tier) => inside.includes(tier)) ?? "sealed")
}

type Verdict = Pick<NodeEffect, "effect" | "mayRunNow" | "underWay">

const mayRunNow: Verdict = { effect: "undecided", mayRunNow: true }

const byReach = ({ now, ever }: Likelihood): Verdict | undefined => {
  if (now > never) return now === will ? { effect: "run" } : mayRunNow
  return ever === never ? undefined : { effect: ever === will ? "wait" : "undecided" }
}

/** After an adoption or a retry, a step may have an outcome already though a step before it has yet to run. */
const keptOutcome = ({ stepAt, waits }: DryRun["round"], { id }: GraphNode): Prediction | undefined => {
  const step = stepAt.get(id)
  const last = step && lastAttempt(step)
  if (last?.state !== "outcome" || last.data.retryAt !== undefined) return undefined
  if (last.data.ok) return predictions.success
  return waits.isDone(consentToRetry(last.data)) ? undefined : predictions.failure
}

/** A resume has allowed it a new attempt. That may begin even as the race around it is being decided against it. */
const isToBeRetried = ({ stepAt, waits }: DryRun["round"], { id }: GraphNode) => {
  const step = stepAt.get(id)
  return step !== undefined && waits.isDone(consentToRetry(lastAttempt(step).data))
}

/** A kept step whose input is not known yet. If that turns out to differ, the run is quarantined there. */
const isUnchecked = ({ history }: DryRun["round"], { id }: GraphNode) => history.carried.byNode.get(id)?.unchecked

const failing = { error: predictions.unknown, defect: predictions.defect }

/** How each child that goes on together with the run would end, by the child's number. */
export type ChildEndings = ReadonlyMap<number, Prediction>

const mayEndNow = ({ succeeds, fails }: Prediction) => Math.max(succeeds.now, fails.now)

const roundSoFar = (
  { round }: DryRun,
  underWay: ReadonlySet<string | undefined>,
  inner: InnerActions,
  children: ChildEndings
): Required<RoundSoFar> => {
  const { nodes, waits, stored } = round
  const lastSettled = new Map<string | undefined, number>()
  for (const wait of stored.waits.filter(({ state }) => state === "done")) {
    const { node } = detailOf(wait)
    lastSettled.set(node, Math.max(lastSettled.get(node) ?? -Infinity, wait.settledAt!))
  }
  const parks = stored.waits.filter(({ state, name }) => state === "open" && name.startsWith("Park/"))
  const parkedItself = new Set(parks.map((wait) => detailOf(wait).node))
  const childrenOf = ({ id }: GraphNode) =>
    waits.awaitedBy(id).flatMap((name) => children.get(waits.get(name)!.childNo ?? -1) ?? [])
  const predictFreedChild = (node: GraphNode) => (node.kind === "FlowCall" ? childrenOf(node)[0] : undefined)
  const predictBegun = (node: GraphNode): Prediction | undefined => {
    if (nodes.stateOf(node.id) === undefined) {
      const kept = keptOutcome(round, node)
      return kept && isUnchecked(round, node) ? onlyIf(likelihood(may), kept) : kept
    }
    const awaited = waits.awaitedBy(node.id).map((name) => waits.get(name)!)
    if (underWay.has(node.id)) return predictions.step
    const { failure } = inner.of(node.id)
    if (awaited.length === 0 && failure) return failing[failure]
    if (awaited.length === 0) return parkedItself.has(node.id) ? predictions.mayWait : predictions.step
    if (node.kind === "ActionCall" && childrenOf(node).some((ending) => mayEndNow(ending) > never))
      return predictions.mayWait
    // A step that waits for several things is entered again if one of them has come since it last ran.
    const hasNews = awaited.every(({ openedAt }) => openedAt! < (lastSettled.get(node.id) ?? -Infinity))
    const mayGoOn = hasNews && actionOf(node)?.kind === "user" && !awaited.some(({ name }) => name.startsWith("Retry/"))
    return mayGoOn ? predictions.mayWait : predictions.wait
  }
  return {
    waits,
    predictBegun,
    predictFreedChild,
    exitOf: ({ id }) => nodes.exits!.get(id),
    stateOf: ({ id }) => nodes.stateOf(id)
  }
}

/** A call that has yet to run: a node of the round, or what such a node leads to. */
export interface CallAhead {
  /** The node of the round that it is, or that leads to it. */
  readonly from: GraphNode
  /** Its own node. An action inside a step has none. */
  readonly node: GraphNode | undefined
  /** The child or next round that it is in. */
  readonly flow: string | undefined
  readonly name: string
  /** It has none if it is a flow whose plan cannot be known yet. */
  readonly tier: Tier | undefined
  /** The likelihood that it begins. */
  readonly begins: Likelihood
}

/** A timer, signal or question that does not hold the walk up. */
const passesAtOnce = ({ walk }: RoundPrediction, node: GraphNode) => {
  const { succeeds, fails } = walk.predictionOf(node)
  return isSystem(node) && (succeeds.now === will || fails.now === will)
}

export class StepsAhead {
  readonly nodes: ReadonlyArray<NodeEffect>
  /** In the order of the plan. */
  readonly callsAhead: Array<CallAhead> = []
  /** The irreversible actions inside steps that would be refused a second attempt. */
  readonly unrepeatable = new Set<string>()

  /** `underWay` are the nodes whose steps a driver has in flight. */
  static of(dry: DryRun, graph: Graph, underWay: ReadonlySet<string | undefined>, children: ChildEndings) {
    const inner = new InnerActions(dry.round)
    const soFar = roundSoFar(dry, underWay, inner, children)
    return Effect.map(predictRound(graph, soFar), (ahead) => new StepsAhead(dry, underWay, inner, soFar, ahead))
  }

  private constructor(
    readonly dry: DryRun,
    readonly underWay: ReadonlySet<string | undefined>,
    readonly inner: InnerActions,
    readonly soFar: Required<RoundSoFar>,
    readonly ahead: RoundPrediction
  ) {
    this.nodes = ahead.walk.graph.nodes.filter(isCall).flatMap((node) => {
      const verdict = this.#verdictOn(node)
      if (!verdict) return []
      const begins = this.#likelihoodToBegin(node, verdict)
      this.#listCalls({ from: node, node, flow: undefined, begins }, this.ahead)
      if (begins.now > never) this.#listInside(node, this.inner.of(node.id), begins)
      const tier = tierOf(node, this.ahead)
      return [{ id: node.id, action: calleeOf(node)!, ...verdict, ...(tier && { tier }) }]
    })
  }

  /** The user's actions that will or may run before the run next waits. */
  get calls(): ReadonlyArray<Calls> {
    const calls = new Map<string, Calls>()
    for (const { from, node, name: action, tier, begins } of this.callsAhead) {
      const isOnlyWait = node && isSystem(node) && !(node === from && this.dry.starting.has(node.id))
      if (tier === undefined || begins.now === never || isOnlyWait) continue
      addCalls(calls, {
        action,
        ...namesOf(node ?? from),
        tier,
        will: begins.now === will ? 1 : 0,
        may: begins.now === will ? 0 : 1
      })
    }
    return [...calls.values()]
  }

  /** The flows that may start before the run next waits, and whose plans cannot be known yet. */
  get unseenFlows(): ReadonlyArray<string> {
    const unseen = this.callsAhead.filter(({ tier, begins }) => tier === undefined && begins.now > never)
    return [...new Set(unseen.map(({ name }) => name))]
  }

  /** Whether a step would get anywhere. One that only runs into a defect on record does not. */
  get hasProgress(): boolean {
    const isFruitful = (id: string | undefined) => id === undefined || this.inner.of(id).failure !== "defect"
    return (
      this.dry.hasRecorded ||
      [...this.dry.entered].some(isFruitful) ||
      this.nodes.some(({ id, effect, underWay }) => underWay || (effect === "run" && isFruitful(id))) ||
      this.callsAhead.some(({ from, begins }) => begins.now >= may && isFruitful(from.id))
    )
  }

  /** The calls that follow from the end of these nodes. In a suspended run, nothing else could cause what runs next. */
  callsAfter(nodeIds: ReadonlyArray<string>, status: string): ReadonlyArray<CallAhead> {
    const { nodes } = this.dry.round
    const { downstream } = new PlanTree(nodes.plan!).affectedBy(
      new Set(nodeIds.flatMap((id) => nodes.positionOf(id) ?? []))
    )
    return this.callsAhead.filter(
      ({ from, begins }) => downstream.has(from.index) || (status === "suspended" && begins.now >= may)
    )
  }

  /** Whether a child that the round awaits may be cancelled before it next waits, as when it loses a race. */
  mayCancel(childNo: number): boolean {
    const { stored, waits, nodes } = this.dry.round
    const wait = stored.waits.find((one) => one.childNo === childNo)
    const node = wait && this.ahead.walk.graph.nodes[nodes.positionOf(detailOf(wait).node) ?? -1]
    if (!wait || !node) return false
    const isLeft = waits.get(wait.name)!.state === "closed" || nodes.stateOf(node.id) === "skipped"
    return isLeft || this.ahead.leftToFinish(node).now < will
  }

  /** The state to draw each node in. One that can no longer be reached is skipped. */
  get states(): ReadonlyArray<NodeState | undefined> {
    return this.ahead.walk.graph.nodes.map((node) => {
      const exit = this.soFar.exitOf(node)
      if (exit) return Exit.isSuccess(exit) ? "built" : "failed"
      if (this.ahead.reachOf(node).ever === never) return "skipped"
      return this.soFar.stateOf(node) && "waiting"
    })
  }

  #verdictOn(node: GraphNode): Verdict | undefined {
    const { reachOf, leftToFinish, roundEnds } = this.ahead
    const state = this.soFar.stateOf(node)
    const endsRound = roundEnds.get(node)
    if (endsRound) return byReach(endsRound)
    if (this.soFar.exitOf(node)) return { effect: "replay" }
    if (this.underWay.has(node.id) && state) return { effect: "wait", underWay: true }
    // It begins, and is cut off at once by the end of its race or its round.
    if (state === "skipped")
      return this.dry.starting.has(node.id) || isToBeRetried(this.dry.round, node) ? mayRunNow : undefined
    if (state === undefined) return this.#verdictAhead(node, reachOf(node))

    const finishes = leftToFinish(node)
    const prediction = this.soFar.predictBegun(node)
    const childEnds = mayEndNow(this.soFar.predictFreedChild(node) ?? predictions.wait)
    if (childEnds >= may) return childEnds === will && finishes.now === will ? { effect: "run" } : mayRunNow
    if (prediction === predictions.wait) return { effect: finishes.now === will ? "wait" : "undecided" }
    if (prediction === predictions.mayWait && !this.dry.starting.has(node.id)) return mayRunNow
    // A step that must first wait for a workspace, or for the end of a backoff, may lose a race meanwhile.
    const isPrompt =
      this.dry.starting.has(node.id) &&
      node.kind === "ActionCall" &&
      !node.effects &&
      !this.#hasFinishedRival(node) &&
      tierOf(node, this.ahead) !== "compensable"
    return isPrompt || finishes.now === will ? { effect: "run" } : mayRunNow
  }

  /** A race around it has a member that has ended, and may be decided before this step is let in. */
  #hasFinishedRival(node: GraphNode): boolean {
    for (let at = node.parent; at; at = at.parent) {
      if (isRace(at) && at.children.some((member) => this.soFar.exitOf(member))) return true
    }
    return false
  }

  #verdictAhead(node: GraphNode, reach: Likelihood): Verdict | undefined {
    if (reach.ever > never && keptOutcome(this.dry.round, node)) {
      return { effect: isUnchecked(this.dry.round, node) ? "undecided" : "replay" }
    }
    if (!isSystem(node)) return byReach(reach)
    if (reach.now === will && passesAtOnce(this.ahead, node)) return { effect: "replay" }
    return byReach({ now: never, ever: reach.ever })
  }

  #likelihoodToBegin(node: GraphNode, { effect, mayRunNow: mayRun }: Verdict): Likelihood {
    const { reachOf, roundEnds } = this.ahead
    // The steps of a child that has begun are in its own preview.
    if (effect === "replay" || this.soFar.predictFreedChild(node)) return impossible
    if (effect === "run") return certain
    if (roundEnds.has(node)) return roundEnds.get(node)!
    if (this.soFar.stateOf(node) === undefined) return keptOutcome(this.dry.round, node) ? impossible : reachOf(node)
    if (mayRun) return likelihood(may)
    // The dry run has opened this wait.
    return isSystem(node) && !this.dry.round.stepAt.has(node.id) ? certain : impossible
  }

  /** Lists a call, or else all that it leads to in another flow. */
  #listCalls(call: Omit<CallAhead, "name" | "tier"> & { readonly node: GraphNode }, ahead: RoundPrediction): void {
    const { node, begins } = call
    if (begins.ever === never) return
    const name = calleeOf(node)!
    const other = ahead.flows.get(node)
    if (!other) {
      this.callsAhead.push({ ...call, name, tier: actionOf(node)?.tier })
      return
    }
    const finishes = ahead.roundEnds.has(node) ? certain : ahead.leftToFinish(node)
    for (const inner of other.walk.graph.nodes.filter((one) => isCall(one) && !passesAtOnce(other, one))) {
      const reach = both(finishes, other.roundEnds.get(inner) ?? other.reachOf(inner))
      this.#listCalls({ from: call.from, node: inner, flow: name, begins: both(begins, reach) }, other)
    }
  }

  #listInside(from: GraphNode, { runs, failure, unrepeatable }: Inside, begins: Likelihood): void {
    if (unrepeatable !== undefined) this.unrepeatable.add(unrepeatable)
    // The body may be cut short before it comes to them, by that failure or by what runs beside it.
    const reach = both(begins, failure ? likelihood(may) : this.ahead.leftToFinish(from))
    for (const { action: name, tier, isSure } of runs) {
      const place = { from, node: undefined, flow: undefined }
      this.callsAhead.push({ ...place, name, tier, begins: isSure ? reach : atMost(may, reach) })
    }
  }
}
