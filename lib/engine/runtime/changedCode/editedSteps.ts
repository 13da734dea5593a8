/** Steps of a chain may be added, removed and reordered under a run. These are the edits that hold it all the same. */
import { idInItem, templateSegment } from "../../../plan/itemIds.ts"
import { stepKindOf } from "../../../plan/stepKind.ts"
import type { StoredPlan } from "../../../store/entries.ts"
import { isInUndo, lineOf, type RecordedPlan } from "../../../store/history.ts"
import { getOrCreate } from "../../values/maps.ts"
import type { Nodes } from "../round/Nodes.ts"
import { planChanged, type QuarantineReason, type Round } from "../round/Round.ts"
import { isCall, makeExplorer } from "./newCalls.ts"

const begunNodes = ({ stepAt, childAt, loops, history }: Round) => {
  // The rehearsal may have opened a loop that the run has not.
  const begunLoops = [...loops.keys()].filter((id) => (history.nodes.get(id) ?? "skipped") !== "skipped")
  return new Set([...stepAt.keys(), ...childAt.keys(), ...begunLoops])
}

/** An undo runs only if its step has, wherever it is written. */
const isOwnCall = (plan: StoredPlan, position: number) => isCall(plan.nodes[position]!) && !isInUndo(plan, position)

/** Say a run has charged and then asked. New code that asks and then charges does not describe what it did. */
const reordered = (round: Round, before: RecordedPlan): QuarantineReason | undefined => {
  const begun = begunNodes(round)
  const hasBegun = new Set(before.ids.flatMap((id, at) => (begun.has(id) ? [at] : [])))
  const lastInChain = new Map<number | undefined, { readonly name: string | undefined; readonly now: number }>()
  // Children come before their parents, and the steps of a chain in their order.
  for (const [at, { parent = -1, role, name }] of before.nodes.entries()) {
    if (!hasBegun.has(at)) continue
    hasBegun.add(parent)
    const now = role === "step" ? round.nodes.positionOf(before.ids[at]) : undefined
    if (now === undefined) continue
    const last = lastInChain.get(parent)
    if (last && now < last.now) {
      return planChanged(`The steps "${last.name}" and "${name}" have begun, but now come in the other order.`)
    }
    lastInChain.set(parent, { name, now })
  }
  return undefined
}

/** The positions of a plan's calls, in order, by the name of what they call. */
type Calls = Map<string, Array<number>>

const countBelow = (sorted: ReadonlyArray<number>, bound: number): number => {
  let [low, high] = [0, sorted.length]
  while (low < high) {
    const middle = (low + high) >>> 1
    if (sorted[middle]! < bound) low = middle + 1
    else high = middle
  }
  return low
}

/** How many of these calls are written after the node at `position`, and so wait for it. */
const countBehind = (plan: StoredPlan, position: number, calls: ReadonlyArray<number>): number => {
  let count = 0
  for (const at of lineOf(plan, position)) {
    const { role = "", parent } = plan.nodes[at]!
    const isFollowed = ["step", "first", "subject", "protected", "list"].includes(role)
    if (isFollowed) count += countBelow(calls, parent!) - countBelow(calls, at + 1)
  }
  return count
}

/** What the node at a position of the new plan may begin. It gives nothing if that could be anything. */
type Explore = (position: number) => ReturnType<ReturnType<typeof makeExplorer>>

/** The calls that have not begun and may do what cannot be undone, in the recorded plan and in the new one. */
const irreversibleCalls = (round: Round, before: RecordedPlan, explore: Explore): readonly [Calls, Calls] => {
  const { plan } = round.nodes
  const begun = begunNodes(round)
  const [old, now]: [Calls, Calls] = [new Map(), new Map()]
  for (const [at, node] of before.nodes.entries()) {
    const isRisky = node.kind === "FlowCall" || (node.tier === "irreversible" && stepKindOf(node.action) === "user")
    if (isOwnCall(before, at) && isRisky && !begun.has(before.ids[at]!))
      getOrCreate(old, node.action!, () => []).push(at)
  }
  for (const [at, node] of plan!.nodes.entries()) {
    if (!isOwnCall(plan!, at) || begun.has(round.nodes.nodeAtPosition(at)!.id)) continue
    const inside = node.kind === "FlowCall" ? explore(at) : undefined
    if (inside && inside.risk === undefined) continue
    // A payment may have moved into a flow that the plan did not call before.
    const names = (old.has(node.action!) ? undefined : inside?.begins) ?? [node.action!]
    for (const name of names) if (old.has(name)) getOrCreate(now, name, () => []).push(at)
  }
  return [old, now]
}

/** The nodes that have asked a person, or whose child may have. */
const askers = ({ history, childAt, nodes }: Round, explore: Explore): ReadonlyArray<string> => {
  const mayAsk = (id: string) => {
    const at = nodes.positionOf(id)
    const begins = at === undefined ? [] : explore(at)?.begins
    return begins === undefined || [...begins].some((name) => stepKindOf(name) === "question")
  }
  const asked = [...history.steps.values()].flatMap(({ kind, nodeId }) => (kind === "question" && nodeId) || [])
  return [...asked, ...[...childAt.keys()].filter(mayAsk)]
}

/** Say `pay` was written after a question that has been asked. Moved before it, it would be paid whatever the answer. */
const movedAheadOfQuestion = (
  round: Round,
  before: RecordedPlan,
  [old, now]: readonly [Calls, Calls],
  explore: Explore
) => {
  const positions = new Map(before.ids.map((id, at) => [id, at]))
  for (const id of askers(round, explore)) {
    const [was, is] = [positions.get(id), round.nodes.positionOf(id)]
    if (was === undefined || is === undefined) continue
    for (const [name, calls] of now) {
      const [wereBehind, areBehind] = [
        countBehind(before, was, old.get(name)!),
        countBehind(round.nodes.plan!, is, calls)
      ]
      if (areBehind >= wereBehind || calls.length - areBehind <= old.get(name)!.length - wereBehind) continue
      return planChanged(
        `"${name}" cannot be undone and had to wait for a person's answer, but now comes before the question.`
      )
    }
  }
  return undefined
}

type StateAt = (position: number) => Nodes["seen"][number]

/** Of these calls, how many are in an arm that was not taken, and how many have no decision left in their way. */
const byDecision = (plan: StoredPlan, calls: ReadonlyArray<number>, stateAt: StateAt) => {
  const armsAround = (call: number) =>
    [...lineOf(plan, call)].filter((at) => ["then", "else", "failure"].includes(plan.nodes[at]!.role!))
  // A failure skips whole decisions, and so declines nothing.
  const isDeclined = (arm: number) => stateAt(arm) === "skipped" && stateAt(plan.nodes[arm]!.parent!) !== "skipped"
  const isTaken = (arm: number) => stateAt(arm) !== undefined && stateAt(arm) !== "skipped"
  const arms = calls.map(armsAround)
  return {
    declined: arms.filter((around) => around.some(isDeclined)).length,
    due: arms.filter((around) => around.every(isTaken)).length
  }
}

/** Say the run was refused, and skipped `pay`. Taken out of its `Node.when`, it would be paid after all. */
const freedFromDecision = ({ history, nodes }: Round, before: RecordedPlan, [old, now]: readonly [Calls, Calls]) => {
  for (const [name, calls] of now) {
    const was = byDecision(before, old.get(name)!, (at) => history.nodes.get(before.ids[at]!))
    const is = byDecision(nodes.plan!, calls, (at) => nodes.seenAt(at))
    if (is.declined < was.declined && is.due > was.due) {
      return planChanged(
        `"${name}" cannot be undone, and the run has decided against it, but the plan would now call it.`
      )
    }
  }
  return undefined
}

const unsafeEditIn = (round: Round, before: RecordedPlan): QuarantineReason | undefined => {
  const explorer = makeExplorer(before.nodes.at(-1)!.action)
  const explore: Explore = (position) => explorer(round.nodes.nodeAtPosition(position)!)
  const calls = irreversibleCalls(round, before, explore)
  return (
    reordered(round, before) ??
    (calls[1].size > 0 ? movedAheadOfQuestion(round, before, calls, explore) : undefined) ??
    freedFromDecision(round, before, calls)
  )
}

/** The recorded plan, with an item's own addresses in place of its template's. */
export const asSeenBy = ({ item }: Round, before: RecordedPlan): RecordedPlan => {
  if (!item) return before
  const loop = item.loop.recorded
  const isInTemplate = (id: string) => `${id}.`.startsWith(`${loop.plannedId}${templateSegment}.`)
  return { ...before, ids: before.ids.map((id) => (isInTemplate(id) ? idInItem(loop, item.index, id) : id)) }
}

/** `round` is a rehearsal that has come to all that the run has begun. The open items of its loops are checked too. */
export const unsafeEdit = (round: Round, before: RecordedPlan): QuarantineReason | undefined => {
  if (round.nodes.digest === before.digest || !before.nodes.some(({ kind }) => kind === "Steps")) return undefined
  for (const replayed of round.withItems()) {
    const reason = replayed.nodes.graph && unsafeEditIn(replayed, asSeenBy(replayed, before))
    if (reason) return reason
  }
  return undefined
}
