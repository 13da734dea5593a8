/** Walks ahead through a round, and through the children and the next rounds that it would start. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { SuspendOnFailure } from "../../../flow/Flow/annotations.ts"
import { isOutcome } from "../../../flow/Flow/outcome.ts"
import * as Graph from "../../../flow/Graph.ts"
import { attempt } from "../../../flow/interpreter/values.ts"
import { failureIsObserved } from "../../../flow/interpreter/verdict.ts"
import type { FlowCallee } from "../../../plan/ast.ts"
import { discardingJournal } from "../../runtime/round/Journal.ts"
import { Waits } from "../../runtime/round/Waits.ts"
import { isUnusedSignal } from "../recorded.ts"
import {
  any,
  atMost,
  both,
  certain,
  ifTrouble,
  impossible,
  type Likelihood,
  likelihood,
  may,
  never,
  nowAndEver,
  will
} from "./likelihood.ts"
import { type LoopPrediction, type LoopSoFar, predictItems, type Share, sharesOf } from "./loopsAhead.ts"
import { endsRound, isHandoff } from "./nodeKinds.ts"
import { type Prediction, predictions } from "./prediction.ts"
import { reachIn } from "./reach.ts"
import { predictSystemAction } from "./waitsAhead.ts"
import { type Assumptions, type PlanCall, WalkAhead } from "./walkAhead.ts"

/** What a dry run has found of a round. A round that has yet to start has only its `waits`. */
export interface RoundSoFar extends Pick<Assumptions, "exitOf" | "stateOf" | "resultAround"> {
  /** How far a loop has come, if it has begun. */
  readonly loopSoFar?: (node: Graph.GraphNode) => LoopSoFar | undefined
  readonly waits: Waits
  /** How a call would end that has begun, or that has a kept outcome. */
  readonly predictBegun?: (node: Graph.GraphNode) => Prediction | undefined
  /** How a node's child would end, if that has begun and the command lets it go on too. */
  readonly predictFreedChild?: (node: Graph.GraphNode) => Prediction | undefined
}

export interface RoundPrediction extends ReturnType<typeof reachIn> {
  readonly walk: WalkAhead
  /** The flows that its calls would start. One whose plan cannot be known yet is left out. */
  readonly flows: ReadonlyMap<Graph.GraphNode, RoundPrediction>
  /** The loops that have yet to end. */
  readonly loops: ReadonlyMap<Graph.GraphNode, LoopPrediction>
  /** How often a node is there to begin. In a loop, that is once for each item that has yet to begin. */
  readonly sharesOf: (node: Graph.GraphNode) => ReadonlyArray<Share>
  /** Each handoff and park, with the likelihood that it is what ends the round. */
  readonly roundEnds: ReadonlyMap<Graph.GraphNode, Likelihood>
  /** How the run ends, in this round or a later one. */
  readonly ending: Prediction
}

/** Other flows are looked into only while their plans have no more nodes than this in all. */
const mostForeignNodes = 20_000

const parked: Prediction = { succeeds: likelihood(never, may), fails: likelihood(never, ifTrouble) }

/** How a run ends whose round may hand off, or park. `next` is how it would end from there. */
const handingOn = (ending: Prediction, handsOn: Likelihood, next: Prediction): Prediction => {
  const bound = nowAndEver((when) => {
    if (handsOn[when] < may) return will
    return handsOn[when] === will || next.succeeds[when] === will ? next.succeeds[when] : may
  })
  return { succeeds: both(ending.succeeds, bound), fails: any(ending.fails, both(handsOn, next.fails)) }
}

/** How a flow ends for the run that awaits it. One that parks on a failure does not fail. */
export const endingFromOutside = ({ annotations }: Pick<FlowCallee, "annotations">, ending: Prediction): Prediction =>
  Context.get(annotations, SuspendOnFailure) ? { ...ending, fails: atMost(ifTrouble, ending.fails) } : ending

/** `entered` are the flows on the way here, which is how a loop is noticed. `budget` is shared by all of them. */
export const predictRound = Effect.fnUntraced(function* (
  graph: Graph.Graph,
  soFar: RoundSoFar,
  entered: ReadonlyArray<string> = [],
  budget = { nodes: mostForeignNodes }
): Effect.fn.Return<RoundPrediction> {
  const flows = new Map<Graph.GraphNode, RoundPrediction>()

  const enter = Effect.fnUntraced(function* ({ node, input, isInputKnown }: PlanCall, flow: FlowCallee) {
    if (!isInputKnown || entered.includes(flow._tag) || budget.nodes <= 0) return
    const built = attempt(() => Graph.build(flow, flow.payloadSchema.make(input)))
    if (Exit.isFailure(built) || Graph.refusals(built.value).length > 0) return
    budget.nodes -= built.value.nodes.length
    // A signal that nothing has read is handed on to the next round.
    const signals = isHandoff(node) ? soFar.waits.all().filter(isUnusedSignal) : []
    const waits = new Waits(signals, discardingJournal(0, false), soFar.waits.now)
    const other = yield* predictRound(built.value, { waits }, [...entered, flow._tag], budget)
    flows.set(node, { ...other, ending: endingFromOutside(flow, other.ending) })
  })
  const endingOf = (node: Graph.GraphNode) => flows.get(node)?.ending ?? predictions.unknown

  const loops = new Map<Graph.GraphNode, LoopPrediction>()
  const walk = yield* WalkAhead.of(graph, {
    resultAround: (node) => soFar.resultAround?.(node),
    predictLoop: ({ call: { node, input }, item }) => {
      const total = Array.isArray(input) ? input.length : undefined
      loops.set(node, predictItems(node, soFar.loopSoFar?.(node) ?? { total, unbegun: total, open: [] }, item))
      return Effect.succeed(loops.get(node)!.ending)
    },
    stateOf: (node) => soFar.stateOf?.(node),
    // A handoff is looked into even if the dry run has settled it.
    exitOf: (node) => (isHandoff(node) ? undefined : soFar.exitOf?.(node)),
    predictCall: Effect.fnUntraced(function* (call) {
      const { node } = call
      const begun = soFar.predictBegun?.(node)
      if (node.ast._tag !== "FlowCall") return begun ?? predictSystemAction(call, soFar.waits) ?? predictions.step
      if (begun === predictions.wait) return soFar.predictFreedChild?.(node) ?? begun
      yield* enter(call, node.ast.flow)
      return isHandoff(node) ? predictions.success : endingOf(node)
    })
  })
  const reach = reachIn(walk)
  const { succeeds, fails, defects, result } = walk.predictionOf(walk.root)

  const likelihoodToEndRound = (node: Graph.GraphNode) => {
    const [own, whole] = [soFar.exitOf?.(node), soFar.exitOf?.(walk.root)]
    if (!whole) return atMost(failureIsObserved(node) ? may : will, both(reach.reachOf(node), succeeds))
    return own && Exit.isSuccess(own) && Exit.isSuccess(whole) && own.value === whole.value ? certain : impossible
  }
  const roundEnds = new Map(graph.nodes.filter(endsRound).map((node) => [node, likelihoodToEndRound(node)]))
  const done =
    result && isOutcome(result.value) && result.value._tag === "Done" ? { value: result.value.value } : result
  let ending: Prediction = { succeeds, fails, defects, result: done }
  for (const [node, handsOn] of roundEnds)
    ending = handingOn(ending, handsOn, isHandoff(node) ? endingOf(node) : parked)
  const shares = (node: Graph.GraphNode) => sharesOf(node, loops, walk.root)
  const reachOf = (node: Graph.GraphNode) =>
    both(
      reach.reachOf(node),
      shares(node)
        .map(({ begins }) => begins)
        .reduce(any, impossible)
    )
  return { ...reach, reachOf, sharesOf: shares, loops, walk, flows, roundEnds, ending }
})
