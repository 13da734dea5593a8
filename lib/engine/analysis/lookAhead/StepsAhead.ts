/** Says what becomes of each step of a round, from its dry run and the walk ahead of that. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { graphOfItem } from "../../../flow/graph/loops.ts"
import type { Graph, GraphNode } from "../../../flow/graph/model.ts"
import { calleeOf } from "../../../flow/interpreter/pages.ts"
import type { NodeState, Tier } from "../../../store/entries.ts"
import { lastAttempt } from "../../../store/history.ts"
import { sizeOfRanges } from "../../../store/loops/model.ts"
import { locate } from "../../../store/loops/planned.ts"
import { detailOf } from "../../runtime/round/Waits.ts"
import { consentToRetry } from "../../runtime/step/retry.ts"
import type { DryRun } from "./dryRun.ts"
import { InnerActions, type Inside } from "./InnerActions.ts"
import { atMost, both, certain, impossible, type Likelihood, likelihood, may, never, will } from "./likelihood.ts"
import { addCalls, type Calls, type LoopEffect, type NodeEffect } from "./model.ts"
import { actionOf, isCall, isRace, loopAround, namesOf } from "./nodeKinds.ts"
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

/** A step of a loop is shown once for all its items, with the most pressing of their verdicts. */
const urgencyOf = ({ effect, mayRunNow: mayRun, underWay }: Verdict) =>
  ["replay", "undecided", "wait", "underWay", "mayRun", "run"].indexOf(
    mayRun ? "mayRun" : underWay ? "underWay" : effect
  )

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

/** What becomes of the open items of each loop, by the loop's address. */
type OpenItems = ReadonlyMap<string, ReadonlyArray<StepsAhead>>

const mayEndNow = ({ succeeds, fails }: Prediction) => Math.max(succeeds.now, fails.now)

const roundSoFar = (
  { round }: DryRun,
  underWay: ReadonlySet<string | undefined>,
  inner: InnerActions,
  children: ChildEndings,
  items: OpenItems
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
    loopSoFar: ({ id }) => {
      const { no = 0, total, progress } = round.loops.get(id)?.recorded ?? {}
      const leftOut = Array.from(round.top.stored.leftOut?.get(no) ?? [], () => predictions.wait)
      const open = [...(items.get(id)?.map(({ ahead }) => ahead.ending) ?? []), ...leftOut]
      return progress && { total, unbegun: total! - sizeOfRanges(progress.finished) - open.length, open }
    },
    resultAround: ({ index }) => (nodes.results.has(index) ? { value: nodes.results.get(index) } : undefined),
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
  /** For how many items of a loop it stands. That is missing while the loop's list is not known. */
  readonly times: number | undefined
  /** The same call, as the open item that makes it has it. */
  readonly inItem?: CallAhead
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
  readonly #effectAt = new Map<number, NodeEffect>()

  /** `underWay` are the nodes whose steps a driver has in flight. */
  static of(
    dry: DryRun,
    graph: Graph,
    underWay: ReadonlySet<string | undefined>,
    children: ChildEndings
  ): Effect.Effect<StepsAhead> {
    return Effect.gen(function* () {
      const { nodes, loops } = dry.round
      const items = new Map<string, ReadonlyArray<StepsAhead>>()
      for (const node of graph.nodes) {
        const loop = loops.get(node.id)
        if (!loop || nodes.exits!.has(node.id) || nodes.stateOf(node.id) === "skipped") continue
        const ofItem = ([index, round]: readonly [number, DryRun["round"]]) => {
          const own = graphOfItem(graph, node, index)
          return StepsAhead.of({ ...dry, round }, { ...own, nodes: own.nodes.slice(1) }, underWay, children)
        }
        items.set(node.id, yield* Effect.forEach(loop.items, ofItem))
      }
      const inner = new InnerActions(dry.round)
      const soFar = roundSoFar(dry, underWay, inner, children, items)
      return new StepsAhead(dry, underWay, inner, soFar, yield* predictRound(graph, soFar), items)
    })
  }

  private constructor(
    readonly dry: DryRun,
    readonly underWay: ReadonlySet<string | undefined>,
    readonly inner: InnerActions,
    readonly soFar: Required<RoundSoFar>,
    readonly ahead: RoundPrediction,
    readonly items: OpenItems
  ) {
    this.nodes = ahead.walk.graph.nodes.filter(isCall).flatMap((node) => {
      const inItems = this.#listInItems(node)
      const own = this.#verdictOn(node)
      if (own) {
        const begins = this.#likelihoodToBegin(node, own)
        this.#listCalls({ from: node, node, flow: undefined, begins, times: 1 }, this.ahead)
        if (begins.now > never) this.#listInside(node, this.inner.of(node.id), begins)
      }
      const [verdict] = [...inItems, ...(own ? [own] : [])].toSorted((a, b) => urgencyOf(b) - urgencyOf(a))
      if (!verdict) return []
      const tier = tierOf(node, this.ahead) ?? inItems.find((one) => one.tier)?.tier
      const effect = { ...verdict, id: node.id, action: calleeOf(node)!, ...(tier && { tier }) }
      this.#effectAt.set(node.index, effect)
      return [effect]
    })
  }

  /** The addresses of the steps that can still be reached, with those in open items. */
  get reachable(): ReadonlyArray<string> {
    return [...this.nodes.map(({ id }) => id), ...[...this.items.values()].flat().flatMap((item) => item.reachable)]
  }

  /** The outermost loops that are under way or ahead. */
  get loops(): ReadonlyArray<LoopEffect> {
    return [...this.ahead.loops].flatMap(([loop, { total, unbegun, open }]) => {
      const left = unbegun === undefined ? undefined : unbegun + open.length
      if (loopAround(loop) || left === 0 || this.ahead.reachOf(loop).ever === never) return []
      const calls = [...this.#effectAt].filter(([at]) => loop.children[0]!.index < at && at < loop.index)
      const steps = new Map(calls.map(([, { action, tier }]) => [action, { action, ...(tier && { tier }) }]))
      return [{ id: loop.id, ...(left !== undefined && { total: total!, left }), steps: [...steps.values()] }]
    })
  }

  /** The user's actions that will or may run before the run next waits. */
  get calls(): ReadonlyArray<Calls> {
    const calls = new Map<string, Calls>()
    for (const { from, node, name: action, tier, begins, times } of this.callsAhead) {
      const isOnlyWait = node && isSystem(node) && !(node.index === from.index && this.dry.starting.has(node.id))
      if (tier === undefined || begins.now === never || isOnlyWait) continue
      const [sure, all] = [begins.now === will ? (times ?? 0) : 0, times ?? 1]
      addCalls(calls, {
        action,
        ...namesOf(node ?? from),
        tier,
        will: sure,
        may: all - sure,
        ...(times === undefined && { perItem: true })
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
    const plan = this.dry.round.top.nodes.plan!
    const { graph, root } = this.ahead.walk
    const own = nodeIds.filter((id) => !this.dry.round.item || `${id}.`.startsWith(`${root.id}.`))
    // The end of a node in an item leads to the rest of that item, and then to what follows the whole loop.
    const ending = own.flatMap((id) => graph.nodes[(locate(plan, id).position ?? -1) - graph.nodes[0]!.index] ?? [])
    const { downstream } = new PlanTree(plan).affectedBy(
      new Set(ending.map((node) => (this.#outermostLoop(node) ?? node).index))
    )
    const inItems = new Set([...this.items.values()].flat().flatMap((item) => item.callsAfter(own, "running")))
    const calls = this.callsAhead.filter(
      ({ from, begins, inItem }) =>
        downstream.has(from.index) || inItems.has(inItem!) || (status === "suspended" && begins.now >= may)
    )
    return calls.toSorted((a, b) => Number(inItems.has(b.inItem!)) - Number(inItems.has(a.inItem!)))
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
      // A template never runs, so it has no state.
      if (loopAround(node)) return undefined
      if (this.ahead.reachOf(node).ever === never) return "skipped"
      return this.soFar.stateOf(node) && "waiting"
    })
  }

  /** Of the loops around a node, the outermost that is in this graph. */
  #outermostLoop(node: GraphNode): GraphNode | undefined {
    const loop = loopAround(node)
    return loop && loop.index <= this.ahead.walk.root.index ? (this.#outermostLoop(loop) ?? loop) : undefined
  }

  /** Lists the calls that open items make at a node of their template. Gives its effect in each item that has begun. */
  #listInItems(node: GraphNode): ReadonlyArray<NodeEffect> {
    const loop = this.#outermostLoop(node)
    const recorded = loop && this.dry.round.loops.get(loop.id)?.recorded
    if (!recorded) return []
    const goesOn = both(this.ahead.reachOf(loop), this.ahead.leftToFinish(loop))
    const effects = (this.items.get(loop.id) ?? []).flatMap((item): NodeEffect | [] => {
      for (const inItem of item.callsAhead.filter(({ from }) => from.index === node.index)) {
        this.callsAhead.push({ ...inItem, from: node, begins: both(goesOn, inItem.begins), inItem })
      }
      for (const name of item.unrepeatable) this.unrepeatable.add(name)
      const effect = item.#effectAt.get(node.index)
      if (effect?.effect !== "run" || goesOn.now === will) return effect ?? []
      return { ...effect, ...(byReach(goesOn) ?? { effect: "undecided" }) }
    })
    const replayed = { id: node.id, action: calleeOf(node)!, effect: "replay" } as const
    return recorded.progress.finished.length > 0 ? [...effects, replayed] : effects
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
    for (const share of ahead.sharesOf(call.node)) {
      const times = share.times === undefined || call.times === undefined ? undefined : share.times * call.times
      this.#listShare({ ...call, begins: both(call.begins, share.begins), times }, ahead)
    }
  }

  #listShare(call: Omit<CallAhead, "name" | "tier"> & { readonly node: GraphNode }, ahead: RoundPrediction): void {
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
      this.#listCalls({ ...call, node: inner, flow: name, begins: both(begins, reach) }, other)
    }
  }

  #listInside(from: GraphNode, { runs, failure, unrepeatable }: Inside, begins: Likelihood): void {
    if (unrepeatable !== undefined) this.unrepeatable.add(unrepeatable)
    // The body may be cut short before it comes to them, by that failure or by what runs beside it.
    const reach = both(begins, failure ? likelihood(may) : this.ahead.leftToFinish(from))
    for (const { action: name, tier, isSure } of runs) {
      const place = { from, node: undefined, flow: undefined, times: 1 }
      this.callsAhead.push({ ...place, name, tier, begins: isSure ? reach : atMost(may, reach) })
    }
  }
}
