/**
 * Finds the node of the current plan for each step that a run has begun, by action and input. Say `pay` takes the
 * result of `quote`. Its input is known only once `quote` has been matched, so one match can bring the next. The plan
 * is therefore walked several times, under ever looser rules, until nothing is left to place.
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { Graph, GraphNode } from "../../../flow/graph/model.ts"
import { always, decidersOf, type Settled } from "../../../flow/interpreter/verdict.ts"
import { digestJson } from "../../../plan/digest.ts"
import { stepKindOf } from "../../../plan/stepKind.ts"
import { inputDigestOf } from "../../runtime/round/inputDigest.ts"
import { addToSet } from "../../values/maps.ts"
import { will } from "../lookAhead/likelihood.ts"
import { isRace, loopAround } from "../lookAhead/nodeKinds.ts"
import { endingWith, type Prediction, predictions } from "../lookAhead/prediction.ts"
import { type Assumptions, type LoopAhead, type PlanCall, WalkAhead } from "../lookAhead/walkAhead.ts"
import { calleeKey, calleeOf, callKey, type ReachableCall, replayAt, stillOpen, type Unfit } from "./calls.ts"
import { JoinMatcher } from "./JoinMatcher.ts"
import { type BegunWork, isShared, mayBeIrreversible, type RoundRecord } from "./record.ts"

/** Which nodes may take an unplaced step: none, only the one that the plans' shapes pair it with, or any. */
type Takers = "none" | "paired" | "any"

interface Rule {
  readonly sameInput: Takers
  readonly unknownInput: Takers
}

const widest: Rule = { sameInput: "any", unknownInput: "any" }
const rules: ReadonlyArray<Rule> = [
  { sameInput: "paired", unknownInput: "none" },
  { sameInput: "any", unknownInput: "none" },
  { sameInput: "any", unknownInput: "paired" },
  widest,
  widest,
  { sameInput: "none", unknownInput: "none" }
]

export interface MatchRequest {
  readonly record: RoundRecord
  readonly graph: Graph
  /** The node that a person has chosen for a step, or null to leave it behind. */
  readonly chosen: ReadonlyMap<BegunWork, GraphNode | null>
  /** The step that each node probably is, going by the shapes of the two plans. */
  readonly paired: ReadonlyMap<GraphNode, BegunWork>
  /** The nodes that the recorded plan has too, going by the same shapes. */
  readonly inOldPlan: ReadonlySet<GraphNode | undefined>
  /** How the nodes settled in a rehearsal. Only that can tell what a finished loop gives to the steps after it. */
  readonly rehearsed: ReadonlyMap<string, Exit.Exit<unknown, unknown>> | undefined
}

/** A step that a lost race or an earlier adoption cut off has had its waits closed, so it cannot go on. */
export const isWithdrawn = ({ result, lostIn, nodeId }: BegunWork): boolean =>
  result === undefined && (lostIn !== undefined || nodeId === undefined)

type Groups = Map<string, Set<BegunWork>>

/** One walk of the plan. A node keeps the step that it got in the walk before, as long as that still fits. */
class MatchPass implements Assumptions {
  /** A recorded step is matched by the input that it gets if the new steps before it succeed. */
  readonly ignoresTrouble = true
  /** In the order of the plan. */
  readonly reachable: Array<ReachableCall> = []
  readonly found = new Map<GraphNode, BegunWork>()
  /** Steps given to a node whose input is not known, by their call. A node with that very input takes them over. */
  readonly #unchecked: Groups = new Map()
  readonly #seenJoins = new Set<GraphNode>()
  readonly #holders = new Map<BegunWork, GraphNode>()
  readonly #shared = new Map<string, BegunWork>()
  readonly #byCall: Groups = new Map()
  readonly #byCallee: Groups = new Map()
  /** This walk relied on something that turned out otherwise, so another is needed. */
  isStale = false

  constructor(
    readonly request: MatchRequest,
    readonly rule: Rule,
    readonly previous: ReadonlyMap<GraphNode, BegunWork>,
    free: ReadonlyArray<BegunWork>,
    readonly verdicts: JoinMatcher,
    readonly unfit: Map<BegunWork, Unfit>,
    /** Only a node whose input is known may take one of these. */
    readonly needInput: ReadonlySet<BegunWork>
  ) {
    for (const item of free) addToSet(this.#byCall, callKey(item), item)
    for (const item of free) if (!needInput.has(item)) addToSet(this.#byCallee, calleeKey(item), item)
  }

  predictCall({ node, input, isInputKnown, isReachable, moment }: PlanCall) {
    return Effect.gen({ self: this }, function* () {
      const callee = calleeOf(node)
      if (!callee || !isReachable) return predictions.success
      // The steps of items are carried with their loop.
      if (loopAround(node)) return predictions.step
      const digestOf = node.kind === "ForEach" ? Effect.sync(() => digestJson(input)) : inputDigestOf(node, input)
      const digest = isInputKnown ? yield* Effect.exit(digestOf) : Exit.succeed(undefined)
      if (Exit.isFailure(digest)) return endingWith(Exit.die("The input does not fit"), always)
      const call = { ...callee, inputDigest: digest.value, node, isBehindOpenStep: moment === stillOpen }
      this.reachable.push(call)
      return (yield* this.#replay(call)) ?? predictions.step
    })
  }

  /** A loop is matched like a call whose input is its list. */
  predictLoop({ call }: LoopAhead) {
    return Effect.map(this.predictCall(call), (prediction) => {
      const exit = this.found.has(call.node) ? this.request.rehearsed?.get(call.node.id) : undefined
      return exit && Exit.isSuccess(exit) ? endingWith(exit) : prediction
    })
  }

  /** What the record gives this call, if it is on record. */
  #replay(call: ReachableCall) {
    return Effect.gen({ self: this }, function* () {
      const { node, inputDigest } = call
      const item = this.#pick(call)
      const replay: Prediction | Unfit | undefined = item && (yield* replayAt(node, item))
      this.isStale ||= this.previous.has(node) && this.previous.get(node) !== item
      if (!item || !replay) return undefined
      this.#byCall.get(callKey(item))?.delete(item)
      this.#byCallee.get(calleeKey(item))?.delete(item)
      if (typeof replay === "string") {
        this.unfit.set(item, replay)
        return undefined
      }
      if (this.#unchecked.get(callKey(item))?.delete(item)) {
        this.found.delete(this.#holders.get(item)!)
        this.isStale = true
      }
      if (inputDigest === undefined && !this.request.chosen.has(item)) addToSet(this.#unchecked, callKey(item), item)
      else if (isShared(item)) this.#shared.set(callKey(item), item)
      this.found.set(node, item)
      this.#holders.set(item, node)
      return replay
    })
  }

  knownDeciders(join: GraphNode) {
    this.#seenJoins.add(join)
    return this.verdicts.carried.get(join)?.deciders
  }

  findDeciders(join: GraphNode, settled: ReadonlyArray<Settled>) {
    let first = join
    while (first.children[0]) first = first.children[0]
    const inside = this.reachable.slice(this.reachable.findLastIndex(({ node }) => node.index < first.index) + 1)
    const deciders =
      this.rule.sameInput === "none" ? undefined : this.verdicts.find(join, inside, (node) => this.found.get(node))
    // This walk has already treated its losers as if they could run.
    this.isStale ||= deciders !== undefined
    return deciders ?? decidersOf(join, settled)?.map(({ node }) => node)
  }

  /** Frees the verdicts of the joins that this walk did not come to, so that other joins can have them. */
  finish(): void {
    for (const join of this.verdicts.carried.keys()) if (!this.#seenJoins.has(join)) this.verdicts.forget(join)
  }

  #pick(call: ReachableCall): BegunWork | undefined {
    const { node, inputDigest, isBehindOpenStep } = call
    const previous = this.previous.get(node)
    const isKnown = inputDigest !== undefined
    if (previous && (isKnown ? inputDigest === previous.inputDigest : !this.needInput.has(previous))) return previous
    const takers = isKnown ? this.rule.sameInput : isBehindOpenStep ? "none" : this.rule.unknownInput
    const free = isKnown ? this.#byCall.get(callKey(call)) : this.#byCallee.get(calleeKey(call))
    const paired = this.request.paired.get(node)
    if (takers !== "none" && paired && free?.has(paired)) return paired
    const [first] = (takers === "any" && free) || []
    if (first || !isKnown) return first
    const [unchecked] = (takers === "any" && !isBehindOpenStep && this.#unchecked.get(callKey(call))) || []
    return this.#shared.get(callKey(call)) ?? unchecked
  }
}

/**
 * Say the run paid 10, and the node in that place would now pay 20. If a node with an unknown input took the finished
 * payment, the first node would pay again with no consent. This finds such steps.
 */
const withInputChanged = (
  { paired, chosen }: MatchRequest,
  reachable: ReadonlyArray<ReachableCall>,
  found: MatchPass["found"]
) =>
  reachable.flatMap(({ node, inputDigest }) => {
    const item = paired.get(node)
    const isChanged = item && !found.has(node) && (inputDigest ?? item.inputDigest) !== item.inputDigest
    return isChanged && mayBeIrreversible(item) && !chosen.has(item) ? [item] : []
  })

const search = Effect.fnUntraced(function* (request: MatchRequest, alwaysNeedInput: ReadonlyArray<BegunWork>) {
  const { record, graph, chosen } = request
  const verdicts = new JoinMatcher(record)
  const unfit = new Map<BegunWork, Unfit>()
  const fixed = [...chosen].flatMap(([item, node]) => (node ? [[node, item] as const] : []))
  let found = new Map<GraphNode, BegunWork>()
  let needInput = new Set(alwaysNeedInput)
  const unplaced = (previous: ReadonlyMap<GraphNode, BegunWork>) => {
    const placed = new Set([...previous.values(), ...verdicts.placeLosers().keys()])
    return record.begun.filter((item) => !placed.has(item) && !chosen.has(item) && !isWithdrawn(item))
  }

  for (let turn = 0; ; turn++) {
    const previous = new Map([...found, ...fixed])
    // Until the races have their verdicts, a loser's finished step could be matched to a node outside its race.
    const free = unplaced(previous).filter(({ lostIn }) => turn > 1 || !lostIn)
    const pass = new MatchPass(request, rules[turn]!, previous, free, verdicts, unfit, needInput)
    const walk = yield* WalkAhead.of(graph, pass)
    pass.finish()
    const lost = verdicts.placeLosers()
    found = new Map([...pass.found].filter(([node]) => !hasLost(node, verdicts)))
    needInput = new Set([...alwaysNeedInput, ...withInputChanged(request, pass.reachable, found)])
    if (turn === rules.length - 1 || (!pass.isStale && unplaced(found).length === 0)) {
      const live = new Set(found.values())
      const losers = new Map([...lost].filter(([item]) => !live.has(item) && !chosen.has(item)))
      const fails = walk.predictionOf(walk.root).fails.ever === will
      return { found, lost: losers, verdicts: verdicts.carried, unfit, reachable: pass.reachable, fails }
    }
  }
})

/** Run it in the flow's services. Of equal candidates it takes the likeliest, and `review` marks those as undecided. */
export const match = Effect.fnUntraced(function* (request: MatchRequest) {
  const matched = yield* search(request, [])
  const { found, lost, reachable } = matched
  const placed = new Set([...found.values(), ...lost.keys()])
  if (!request.record.begun.some((item) => item.result && item.nodeId && !placed.has(item))) return matched
  // A finished step is left behind, so a question whose input is not known may now be about another result. Its wording
  // is no part of its digest, and nothing would notice. So it is asked anew.
  const questions = reachable.flatMap(({ node, action, inputDigest }) => {
    const item = stepKindOf(action) === "question" && inputDigest === undefined ? found.get(node) : undefined
    return item && !request.chosen.has(item) ? [item] : []
  })
  return questions.length === 0 ? matched : yield* search(request, questions)
})

/** Whether a step after a finished loop was matched without its input, which a rehearsal has now made known. */
export const gainsFromRehearsal = ({ found, reachable }: Match, rehearsed: MatchRequest["rehearsed"]): boolean =>
  [...found].some(([{ id }, { loop, result }]) => loop && result && rehearsed?.has(id)) &&
  reachable.some(({ node, inputDigest }) => inputDigest === undefined && found.has(node))

const hasLost = (node: GraphNode, { carried }: JoinMatcher) => {
  for (let at = node; at.parent && carried.size > 0; at = at.parent) {
    if (isRace(at.parent) && carried.get(at.parent)?.deciders.includes(at) === false) return true
  }
  return false
}

export type Match = Effect.Success<ReturnType<typeof match>>
