/** How a retry hands keys down to its children and later rounds, and holds itself to those that it has promised. */
import { digestJson, sha256 } from "../../../plan/digest.ts"
import type { PlanNode } from "../../../store/entries.ts"
import type { InheritedKeys, InheritedKey } from "../../../store/inherited.ts"
import { nodeIds } from "../../../store/history.ts"
import type { Call } from "./carried.ts"
import type { Finding, Round } from "./Round.ts"

export type Callee = Pick<Call, "action" | "child">

export const calleeAt = ({ kind, mode, action }: PlanNode): Callee | undefined => {
  if (kind === "ActionCall") return { action: action! }
  return mode === "child" ? { action: action!, child: true } : undefined
}

const nameOf = ({ action, child }: Callee) => JSON.stringify([action, child === true])

/** The nodes of one plan, by what they call. */
export class Callers {
  readonly #ids = new Map<string, Set<string>>()
  readonly #names = new Map<string, string>()

  constructor(nodes: Iterable<readonly [id: string, callee: Callee | undefined]>) {
    for (const [id, callee] of nodes) {
      if (callee) this.#ids.set(nameOf(callee), (this.#ids.get(nameOf(callee)) ?? new Set<string>()).add(id))
    }
  }

  static of(plan: Parameters<typeof nodeIds>[0]): Callers {
    return new Callers(nodeIds(plan).map((id, at) => [id, calleeAt(plan.nodes[at]!)]))
  }

  has(callee: Callee): boolean {
    return this.#ids.has(nameOf(callee))
  }

  /** An only caller is the same wherever it has moved. Several are the same only while all stay where they were. */
  among(callee: Callee): string {
    const name = nameOf(callee)
    const ids = this.#ids.get(name) ?? new Set()
    if (!this.#names.has(name)) this.#names.set(name, ids.size === 1 ? "alone" : sha256(JSON.stringify([...ids])))
    return this.#names.get(name)!
  }

  /** The id in this plan of a node of another, unless that would be a guess. */
  find(other: Callee & Pick<InheritedKey, "node" | "among">): string | undefined {
    const ids = this.#ids.get(nameOf(other))
    if (!ids || this.among(other) !== other.among) return undefined
    return ids.has(other.node) ? other.node : ids.size === 1 ? [...ids][0] : undefined
  }
}

interface Promises {
  readonly byId: ReadonlyMap<string, InheritedKey>
  /** The first that has no place in the plan of this pass. */
  readonly misplaced: InheritedKey | undefined
}

const known = new WeakMap<Round, Promises>()

const promisesOf = (round: Round): Promises => {
  const { history, nodes, childAt } = round
  const { pins } = history.opening.heritage!
  const callers = nodes.plan && pins.some(({ promised }) => promised) ? Callers.of(nodes.plan) : undefined
  const misplaced = pins.find((pin) => {
    const node = history.carried.ids.get(pin.id) ?? ""
    const hasBegun = pin.child ? childAt.has(node) : history.steps.has(pin.id)
    return pin.promised && !hasBegun && callers?.find({ ...pin, node }) !== node
  })
  return { byId: new Map(pins.map((pin) => [pin.id, pin])), misplaced }
}

const inheritedKeyAt = (round: Round, nodeId: string) => {
  if (!round.history.opening.heritage) return {}
  const { byId, misplaced } = known.get(round) ?? known.set(round, promisesOf(round)).get(round)!
  return { pin: byId.get(round.history.carried.byNode.get(nodeId)?.id ?? ""), misplaced }
}

/** What the child of this node inherits, if it is the one that is started again. */
export const inheritedKeysOfChild = (round: Round, nodeId: string, call: Call): InheritedKeys | undefined => {
  const { heritage } = inheritedKeyAt(round, nodeId).pin ?? {}
  return heritage?.flow === call.action && heritage.payloadDigest === call.inputDigest ? heritage : undefined
}

/** Why a call that has no record must not begin: a step that was let off consent would not keep its key. */
export const breaksPromise = (round: Round, nodeId: string, call: Call, isKeyed = false): Finding | undefined => {
  const { pin, misplaced } = inheritedKeyAt(round, nodeId)
  const isKept = call.child ? inheritedKeysOfChild(round, nodeId, call) !== undefined : isKeyed
  const broken = misplaced ?? (pin?.promised && !isKept ? pin : undefined)
  if (!broken) return undefined
  const subject = broken.child ? `A step of the child flow "${broken.action}"` : `"${broken.action}"`
  const message =
    `${subject} had begun in the run that this one retries, and was to run again under the same idempotency key. ` +
    "The code has changed so that it would not. Restore the code and resume, or cancel this run and retry it."
  return { cause: "plan_changed", message }
}

/** What a round inherits from the one before it. */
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

/** Whether an operator chose this node, or one that led to this run, to run again. */
export const skipsCache = ({ history }: Round, nodeId: string | undefined): boolean => {
  const { uncached } = history.opening
  return uncached === true || (uncached !== undefined && uncached === nodeId)
}
