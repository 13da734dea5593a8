/**
 * Finds what a run has begun in the current plan, by action and input digest. A call's input may be a recorded result,
 * so each match can bring the next, and the plan is surveyed again with a wider rule until nothing more is found.
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { Graph, GraphNode } from "../../../flow/graph/model.ts"
import { always, decidersOf, type Settled } from "../../../flow/interpreter/verdict.ts"
import { stepKindOf } from "../../../plan/stepKind.ts"
import { will } from "../lookAhead/likelihood.ts"
import { endingWith, type Prediction, predictions } from "../lookAhead/prediction.ts"
import { type Assumptions, type PlanCall, WalkAhead } from "../lookAhead/walkAhead.ts"
import { calleeKey, calleeOf, callKey, digestOf, replayAt, type Sighting, stillOpen } from "./calls.ts"
import type { LeftBecause } from "./model.ts"
import { type Begun, isShared, isWeighty, type RoundRecord } from "./record.ts"
import { Verdicts } from "./Verdicts.ts"

/** Who may take a step that has no node yet: nobody, the node that the plans' shapes pair it with, or any node. */
type Reach = "none" | "paired" | "any"

interface Rule {
  readonly sameInput: Reach
  readonly unknownInput: Reach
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

export interface Task {
  readonly record: RoundRecord
  readonly graph: Graph
  /** What a person has decided. */
  readonly chosen: ReadonlyMap<Begun, GraphNode | null>
  /** What the shapes of the two plans suggest. */
  readonly paired: ReadonlyMap<GraphNode, Begun>
  /** The nodes that the recorded plan has too, by the same measure. */
  readonly inherited: ReadonlySet<GraphNode | undefined>
}

/** What was cut off by a lost race or an earlier adoption has had its waits closed, and cannot be taken up again. */
export const isWithdrawn = ({ result, lostIn, nodeId }: Begun): boolean =>
  result === undefined && (lostIn !== undefined || nodeId === undefined)

const grouped = (items: ReadonlyArray<Begun>, keyOf: (item: Begun) => string) => {
  const groups = new Map<string, Set<Begun>>()
  for (const item of items) groups.set(keyOf(item), (groups.get(keyOf(item)) ?? new Set<Begun>()).add(item))
  return groups
}

/** One survey of the plan. A node keeps what it had in the one before, for as long as that still fits. */
class Attempt implements Assumptions {
  /** A recorded step is matched by the input that it gets if the new steps before it succeed. */
  readonly ignoresTrouble = true
  /** In the order of the plan. */
  readonly sightings: Array<Sighting> = []
  readonly found = new Map<GraphNode, Begun>()
  /** The steps that are at a node whose input is not known, by their call. One with that very input takes them over. */
  readonly #unchecked = new Map<string, Set<Begun>>()
  readonly #seenJoins = new Set<GraphNode>()
  readonly #holders = new Map<Begun, GraphNode>()
  readonly #shared = new Map<string, Begun>()
  readonly #byCall: Map<string, Set<Begun>>
  readonly #byCallee: Map<string, Set<Begun>>
  /** Something that this survey had relied on turned out otherwise. */
  isStale = false

  constructor(
    readonly task: Task,
    readonly rule: Rule,
    readonly held: ReadonlyMap<GraphNode, Begun>,
    free: ReadonlyArray<Begun>,
    readonly verdicts: Verdicts,
    readonly unfit: Map<Begun, LeftBecause>,
    /** These are not taken on trust by a node whose input is not known. */
    readonly doubted: ReadonlySet<Begun>
  ) {
    this.#byCall = grouped(free, callKey)
    this.#byCallee = grouped(
      free.filter((item) => !doubted.has(item)),
      calleeKey
    )
  }

  predictCall({ node, input, isInputKnown, isReachable, moment }: PlanCall) {
    return Effect.gen({ self: this }, function* () {
      const callee = calleeOf(node)
      if (!callee || !isReachable) return predictions.success
      const digest = isInputKnown ? yield* Effect.exit(digestOf(node, input)) : Exit.succeed(undefined)
      if (Exit.isFailure(digest)) return endingWith(Exit.die("The input does not fit"), always)
      const sighting = { ...callee, inputDigest: digest.value, node, isBeyond: moment === stillOpen }
      this.sightings.push(sighting)
      return (yield* this.#replay(sighting)) ?? predictions.step
    })
  }

  /** What the record gives this call, if it is on record. */
  #replay(sighting: Sighting) {
    return Effect.gen({ self: this }, function* () {
      const { node, inputDigest } = sighting
      const item = this.#pick(sighting)
      const replay: Prediction | LeftBecause | undefined = item && (yield* replayAt(node, item))
      this.isStale ||= this.held.has(node) && this.held.get(node) !== item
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
      if (inputDigest === undefined && !this.task.chosen.has(item)) {
        this.#unchecked.set(callKey(item), (this.#unchecked.get(callKey(item)) ?? new Set<Begun>()).add(item))
      } else if (isShared(item)) this.#shared.set(callKey(item), item)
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
    const inside = this.sightings.slice(this.sightings.findLastIndex(({ node }) => node.index < first.index) + 1)
    const deciders =
      this.rule.sameInput === "none" ? undefined : this.verdicts.find(join, inside, (node) => this.found.get(node))
    // Its losers have been surveyed as if they could run.
    this.isStale ||= deciders !== undefined
    return deciders ?? decidersOf(join, settled)?.map(({ node }) => node)
  }

  /** Lets go of the verdicts of joins that the survey did not come to. */
  finish(): void {
    for (const join of this.verdicts.carried.keys()) if (!this.#seenJoins.has(join)) this.verdicts.forget(join)
  }

  #pick(sighting: Sighting): Begun | undefined {
    const { node, inputDigest, isBeyond } = sighting
    const held = this.held.get(node)
    const isKnown = inputDigest !== undefined
    if (held && (isKnown ? inputDigest === held.inputDigest : !this.doubted.has(held))) return held
    const reach = isKnown ? this.rule.sameInput : isBeyond ? "none" : this.rule.unknownInput
    const free = isKnown ? this.#byCall.get(callKey(sighting)) : this.#byCallee.get(calleeKey(sighting))
    const paired = this.task.paired.get(node)
    if (reach !== "none" && paired && free?.has(paired)) return paired
    const [first] = (reach === "any" && free) || []
    if (first || !isKnown) return first
    const [unchecked] = (reach === "any" && !isBeyond && this.#unchecked.get(callKey(sighting))) || []
    return this.#shared.get(callKey(sighting)) ?? unchecked
  }
}

/** What cannot be undone, and whose own place now has another input. That place would do it again with no consent. */
const withInputChanged = ({ paired, chosen }: Task, sightings: ReadonlyArray<Sighting>, found: Attempt["found"]) =>
  sightings.flatMap(({ node, inputDigest }) => {
    const item = paired.get(node)
    const isChanged = item && !found.has(node) && (inputDigest ?? item.inputDigest) !== item.inputDigest
    return isChanged && isWeighty(item) && !chosen.has(item) ? [item] : []
  })

const search = Effect.fnUntraced(function* (task: Task, distrusted: ReadonlyArray<Begun>) {
  const { record, graph, chosen } = task
  const verdicts = new Verdicts(record)
  const unfit = new Map<Begun, LeftBecause>()
  const fixed = [...chosen].flatMap(([item, node]) => (node ? [[node, item] as const] : []))
  let found = new Map<GraphNode, Begun>()
  let doubted = new Set(distrusted)
  const loose = (held: ReadonlyMap<GraphNode, Begun>) => {
    const placed = new Set([...held.values(), ...verdicts.placeLosers().keys()])
    return record.begun.filter((item) => !placed.has(item) && !chosen.has(item) && !isWithdrawn(item))
  }

  for (let turn = 0; ; turn++) {
    const held = new Map([...found, ...fixed])
    // Until the verdicts are found, a loser's finished steps would be taken for others.
    const free = loose(held).filter(({ lostIn }) => turn > 1 || !lostIn)
    const attempt = new Attempt(task, rules[turn]!, held, free, verdicts, unfit, doubted)
    const walk = yield* WalkAhead.of(graph, attempt)
    attempt.finish()
    const lost = verdicts.placeLosers()
    found = new Map([...attempt.found].filter(([node]) => !hasLost(node, verdicts)))
    doubted = new Set([...distrusted, ...withInputChanged(task, attempt.sightings, found)])
    if (turn === rules.length - 1 || (!attempt.isStale && loose(found).length === 0)) {
      const live = new Set(found.values())
      const losers = new Map([...lost].filter(([item]) => !live.has(item) && !chosen.has(item)))
      const fails = walk.predictionOf(walk.root).fails.ever === will
      return { found, lost: losers, verdicts: verdicts.carried, unfit, sightings: attempt.sightings, fails }
    }
  }
})

/** Run it in the registration's services. Where candidates are equal, it takes the likeliest: see `review`. */
export const match = Effect.fnUntraced(function* (task: Task) {
  const matched = yield* search(task, [])
  const { found, lost, sightings } = matched
  const placed = new Set([...found.values(), ...lost.keys()])
  if (!task.record.begun.some((item) => item.result && item.nodeId && !placed.has(item))) return matched
  // A question's wording is no part of its digest, so nothing would notice that it is now about another result.
  const questions = sightings.flatMap(({ node, action, inputDigest }) => {
    const item = stepKindOf(action) === "question" && inputDigest === undefined ? found.get(node) : undefined
    return item && !task.chosen.has(item) ? [item] : []
  })
  return questions.length === 0 ? matched : yield* search(task, questions)
})

const hasLost = (node: GraphNode, { carried }: Verdicts) => {
  for (let at = node; at.parent && carried.size > 0; at = at.parent) {
    if (at.parent.kind === "Race" && carried.get(at.parent)?.deciders.includes(at) === false) return true
  }
  return false
}

export type Match = Effect.Success<ReturnType<typeof match>>
