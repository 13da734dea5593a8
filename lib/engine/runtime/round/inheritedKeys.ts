/**
 * A retry reuses the idempotency keys of steps that had begun, also in its children and later rounds. A step with a
 * `promised` key was allowed to run again without consent, so the run is held if that key would change.
 */
import { memoize } from "effect/Function"
import { digestJson, sha256 } from "../../../plan/digest.ts"
import { loopAction } from "../../../plan/itemIds.ts"
import type { PlanNode, StoredPlan } from "../../../store/entries.ts"
import { nodeIds } from "../../../store/history.ts"
import type { InheritedKey, InheritedKeys } from "../../../store/inherited.ts"
import { addToSet, getOrCreate } from "../../values/maps.ts"
import type { Call } from "./carried.ts"
import { planChanged, type QuarantineReason, type Round } from "./Round.ts"

export type Callee = Pick<Call, "action" | "child">

export const calleeAt = ({ kind, mode, action }: PlanNode): Callee | undefined => {
  if (kind === "ActionCall") return { action: action! }
  if (kind === "ForEach") return { action: loopAction }
  return mode === "child" ? { action: action!, child: true } : undefined
}

const nameOf = ({ action, child }: Callee) => JSON.stringify([action, child === true])

/** The nodes of one plan, by what they call. */
export class Callers {
  readonly #ids = new Map<string, Set<string>>()
  readonly #names = new Map<string, string>()

  constructor(nodes: Iterable<readonly [id: string, callee: Callee | undefined]>) {
    for (const [id, callee] of nodes) if (callee) addToSet(this.#ids, nameOf(callee), id)
  }

  static of(plan: StoredPlan): Callers {
    return new Callers(nodeIds(plan).map((id, at) => [id, calleeAt(plan.nodes[at]!)]))
  }

  has(callee: Callee): boolean {
    return this.#ids.has(nameOf(callee))
  }

  /** Identifies the set of nodes that call `callee`. A lone one may move, but several match only if none has moved. */
  among(callee: Callee): string {
    const name = nameOf(callee)
    const ids = this.#ids.get(name) ?? new Set()
    return getOrCreate(this.#names, name, () => (ids.size === 1 ? "alone" : sha256(JSON.stringify([...ids]))))
  }

  /** Finds this plan's node for a node of another plan. Returns nothing if that would be a guess. */
  find(other: Callee & Pick<InheritedKey, "node" | "among">): string | undefined {
    const ids = this.#ids.get(nameOf(other))
    if (!ids || this.among(other) !== other.among) return undefined
    return ids.has(other.node) ? other.node : ids.size === 1 ? [...ids][0] : undefined
  }
}

/** `misplaced` is the first promised key whose node cannot be found in the loaded plan. */
const indexOf = memoize((round: Round) => {
  const { history, nodes, childAt } = round
  const { pins } = history.opening.heritage!
  const callers = nodes.plan && pins.some(({ promised }) => promised) ? Callers.of(nodes.plan) : undefined
  const misplaced = pins.find((key) => {
    const node = history.carried.ids.get(key.id) ?? ""
    const hasBegun = key.child ? childAt.has(node) : history.steps.has(key.id)
    // An item that has finished is not in memory, so whether its step has begun is not known here.
    return key.promised && !key.isInItem && !hasBegun && callers?.find({ ...key, node }) !== node
  })
  return { byId: new Map(pins.map((key) => [key.id, key])), misplaced }
})

const inheritedKeyAt = (round: Round, nodeId: string) => {
  if (!round.history.opening.heritage) return {}
  const { byId, misplaced } = indexOf(round.top)
  return { key: byId.get(round.history.carried.byNode.get(nodeId)?.id ?? ""), misplaced }
}

/** The keys that this node's child inherits, if it has the same flow and payload as the child that it replaces. */
export const inheritedKeysOfChild = (round: Round, nodeId: string, call: Call): InheritedKeys | undefined => {
  const { heritage } = inheritedKeyAt(round, nodeId).key ?? {}
  return heritage?.flow === call.action && heritage.payloadDigest === call.inputDigest ? heritage : undefined
}

/** Holds the run before a new call if a `promised` step would no longer get its old key. */
export const breaksPromise = (
  round: Round,
  nodeId: string,
  call: Call,
  isKeyed = false
): QuarantineReason | undefined => {
  const { key, misplaced } = inheritedKeyAt(round, nodeId)
  const isKept = call.child ? inheritedKeysOfChild(round, nodeId, call) !== undefined : isKeyed
  const broken = misplaced ?? (key?.promised && !isKept ? key : undefined)
  if (!broken) return undefined
  const subject = broken.child ? `A step of the child flow "${broken.action}"` : `"${broken.action}"`
  const message =
    `${subject} had begun in the run that this one retries, and was to run again under the same idempotency key. ` +
    "The code has changed so that it would not. Restore the code and resume, or cancel this run and retry it."
  return planChanged(message)
}

export const inheritedKeysOfRound = (
  before: InheritedKeys | undefined,
  round: number,
  flow: string,
  payload: unknown
) => {
  if (!before?.later.length) return undefined
  const blank: InheritedKeys = { round, flow, payloadDigest: digestJson(payload), pins: [], retired: [], later: [] }
  const own = before.later.find(
    (other) => other.round === round && other.flow === flow && other.payloadDigest === blank.payloadDigest
  )
  return { ...(own ?? blank), later: before.later.filter((other) => other.round > round) }
}

/** Whether an operator retried from this node, or from one that led to this run. A cached result will not do then. */
export const skipsCache = ({ history }: Round, nodeId: string | undefined): boolean => {
  const { uncached } = history.opening
  return uncached === true || (uncached !== undefined && uncached === nodeId)
}
