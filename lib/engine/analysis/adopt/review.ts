/** Gives each step that a run has begun its fate: kept, left behind, or undecided where only a person can tell. */
import type { GraphNode } from "../../../flow/graph/model.ts"
import { lastAttempt } from "../../../store/history.ts"
import { callsThatBegin, type NewCall } from "../../runtime/changedCode/newCalls.ts"
import { firstOf } from "../../runtime/round/Round.ts"
import { append } from "../../values/maps.ts"
import { actionOf, isHandoff, loopAround } from "../lookAhead/nodeKinds.ts"
import { isUsers } from "../recorded.ts"
import { calleeKey, calleeOf, callKey, type ReachableCall, type Unfit } from "./calls.ts"
import { isWithdrawn, type Match, type MatchRequest } from "./match.ts"
import { type BegunWork, hasFailed, isShared, mayBeIrreversible } from "./record.ts"

/** A longer list is of no use to choose from. Any equal node may still be chosen. */
const mostListed = 50

const indexBy = <A>(values: Iterable<A>, keyOf: (value: A) => string) => {
  const index = new Map<string, Array<A>>()
  for (const value of values) append(index, keyOf(value), value)
  return (key: string): ReadonlyArray<A> => index.get(key) ?? []
}

const listed = (...lists: ReadonlyArray<ReadonlyArray<ReachableCall>>) =>
  lists.flatMap((list) => list.slice(0, mostListed).map(({ node }) => node.id))

const stateOf = (item: BegunWork): "succeeded" | "failed" | "open" => {
  const { result, step } = item
  const last = step && lastAttempt(step)
  if (!result) return last?.state === "outcome" && last.data.retryAt === undefined ? "failed" : "open"
  return result === "damaged" || hasFailed(item) ? "failed" : "succeeded"
}

/** An `unchecked` step is kept, but its input will be known only once a new step has run. */
type Fate = "kept" | "unchecked" | "undecided" | "left"
type LeftBecause = Unfit | "removed" | "input_changed" | "not_reached" | "withdrawn" | "chosen"

/** The counts of a loop's items, and the actions and flows that its template has gained and lost. */
type ReviewedLoop = {
  readonly finished: number
  readonly open: number
  readonly unbegun: number
  readonly gained: ReadonlyArray<string>
  readonly lost: ReadonlyArray<string>
  /** What cannot be undone, has begun in an open item, and has no place in the new template. */
  readonly leftInOpenItems: ReadonlyArray<string>
}

export const review = (
  { record, graph, chosen, paired, inOldPlan }: MatchRequest,
  match: Match,
  gained: ReadonlyArray<NewCall> = []
) => {
  const { found, lost, unfit, reachable } = match
  const targets = new Map([...[...found].toReversed().map(([node, item]) => [item, node] as const), ...lost])
  const callAt = new Map(reachable.map((call) => [call.node, call]))
  const pairedWith = new Map([...paired].map(([node, item]) => [item, callAt.get(node)]))
  const isChosen = ({ node }: ReachableCall) => found.has(node) && chosen.has(found.get(node)!)
  const isChecked = (item: BegunWork) => callAt.get(targets.get(item)!)?.inputDigest !== undefined
  const undecided = record.begun.filter((item) => !chosen.has(item) && !lost.has(item) && !isWithdrawn(item))

  const nodesFor = indexBy(reachable, callKey)
  const open = reachable.filter((call) => !isChosen(call))
  const openNodesFor = indexBy(open, callKey)
  const isAdded = (node: GraphNode) => !found.has(node) && !inOldPlan.has(node)
  const toRun = reachable.filter(({ node }) => !found.has(node))
  const [newNodesFor, newNodesOf] = [indexBy(toRun, callKey), indexBy(toRun, calleeKey)]
  const added = reachable.filter(({ node }) => isAdded(node))
  const addedNodesOf = indexBy(added.filter(isUsers), calleeKey)
  const mayTakeUnchecked = (call: ReachableCall) => call.inputDigest === undefined && !call.isBehindOpenStep
  const unknownInputNodesOf = indexBy(open.filter(mayTakeUnchecked), calleeKey)
  const equalsOf = indexBy(undecided, callKey)
  const uncheckedOf = indexBy(
    undecided.filter((item) => !isChecked(item)),
    calleeKey
  )
  const calls = graph.nodes.filter((node) => calleeOf(node) && !loopAround(node))
  const plannedOf = indexBy(calls, (node) => calleeKey(calleeOf(node)!))
  // The actions that have a call at a new address. Equal calls of any other action cannot have been mixed up.
  const moved = new Set([
    ...calls.filter(({ id }) => !record.positions.has(id)).map((node) => calleeKey(calleeOf(node)!)),
    ...undecided.filter((item) => item.nodeId && targets.get(item)?.id !== item.nodeId).map(calleeKey)
  ])
  const handoffs = graph.nodes.filter(isHandoff)
  const addedFlows = [...added.flatMap(({ node, child }) => (child ? [node] : [])), ...handoffs.filter(isAdded)]
  const addedActs = added.map(({ node }) => node).filter((node) => actionOf(node)?.tier === "irreversible")
  const withUnknownInput = (item: BegunWork) => callKey({ ...item, inputDigest: undefined })

  const needsChoice = (item: BegunWork, target: GraphNode | undefined) => {
    if (chosen.has(item) || lost.has(item) || isWithdrawn(item) || unfit.has(item)) return false
    // Say the old plan paid once, and the new one has two calls to `pay` whose inputs are not known yet. By the time
    // that they are, the other call may have paid again. So a person must say which is the finished one.
    if (target && !isChecked(item) && mayBeIrreversible(item) && newNodesOf(calleeKey(item)).length > 0) return true
    if (!moved.has(calleeKey(item)) && equalsOf(callKey(item)).every(({ nodeId }) => nodeId !== undefined)) return false
    const equal = openNodesFor(callKey(item))
    if (equal.length > 0 && (isChecked(item) || !target)) {
      const rival = pairedWith.get(item)
      // It was matched to another call that the old plan had too, while the node in its own place would run afresh.
      const isDisplaced = mayBeIrreversible(item) && inOldPlan.has(target) && !paired.has(target!)
      const hasRival =
        rival?.isBehindOpenStep === false && !found.has(rival.node) && (rival.inputDigest === undefined || isDisplaced)
      // The run had not come as far as the equal node, so that may be a second call which the old plan had too.
      const mayBeLater = equal[0]!.isBehindOpenStep && record.unbegun.has(item.action)
      return hasRival || mayBeLater || (!isShared(item) && (equal.length > 1 || equalsOf(callKey(item)).length > 1))
    }
    const nodes = unknownInputNodesOf(calleeKey(item)).length
    return nodes > 1 || (nodes === 1 && uncheckedOf(calleeKey(item)).length > 1)
  }

  const whyLeft = (item: BegunWork): LeftBecause => {
    if (chosen.has(item)) return "chosen"
    if (unfit.has(item)) return unfit.get(item)!
    if (isWithdrawn(item)) return "withdrawn"
    const pair = pairedWith.get(item)
    if (pair && !found.has(pair.node)) return "input_changed"
    return pairedWith.has(item) && !pair && plannedOf(calleeKey(item)).length > 0 ? "not_reached" : "removed"
  }

  const repeatsOf = (item: BegunWork) => {
    const pair = pairedWith.get(item)
    const inPlace = pair && !found.has(pair.node) ? [pair] : []
    const mayBeSame = item.step && item.step.kind !== "user" ? [] : newNodesFor(withUnknownInput(item))
    const same = listed(inPlace, newNodesFor(callKey(item)), mayBeSame, addedNodesOf(calleeKey(item)))
    // Its action may have moved into a new child or next round, or what it did inside may now have a node of its own.
    const elsewhere = mayBeIrreversible(item)
      ? [...addedFlows, ...(item.child || item.inside.length > 0 ? addedActs : [])]
      : []
    return [...new Set([...same, ...elsewhere.slice(0, mostListed).map(({ id }) => id)])]
  }

  const mayRun = new Set([...toRun.map(({ node }) => node), ...handoffs].map(({ id }) => id))
  const gainedCallsTo = callsThatBegin(gained.filter(({ nodeId }) => mayRun.has(nodeId)))

  /** Say a kept step paid from inside its own code, and `pay` now has a node. That node would pay again. */
  const movedOutOf = (item: BegunWork) => {
    const child = item.child && item.action
    const nodes = item.inside.flatMap((action) => [
      ...listed(addedNodesOf(calleeKey({ action }))),
      ...(action === child ? [] : listed(addedNodesOf(calleeKey({ action, child: true })))),
      ...gainedCallsTo(action, child)
        .slice(0, mostListed)
        .map(({ nodeId }) => nodeId)
    ])
    return [...new Set(nodes)]
  }

  return record.begun.map((item) => {
    const target = targets.get(item)
    const isUndecided = needsChoice(item, target)
    const settled = lost.has(item) || isChecked(item) ? "kept" : target ? "unchecked" : "left"
    const fate: Fate = isUndecided ? "undecided" : settled
    const isLeft = fate === "left"
    const mayChoose = (fate !== "kept" || chosen.has(item)) && !isWithdrawn(item) && !unfit.has(item)
    const candidates = mayChoose ? listed(nodesFor(callKey(item)), nodesFor(withUnknownInput(item))) : []
    const movedOut = movedOutOf(item)
    const repeatedBy = isLeft ? [...new Set([...repeatsOf(item), ...movedOut])] : movedOut
    const isRepeatShown = newNodesFor(callKey(item)).length + newNodesFor(withUnknownInput(item)).length > 0
    return {
      item,
      /** Its node in the recorded plan, which is the same in every run of that plan. If it has no node, its `key`. */
      id: item.ref,
      key: item.id,
      action: item.action,
      kind: item.loop ? ("loop" as const) : item.child ? ("child" as const) : ("step" as const),
      loop: undefined as ReviewedLoop | undefined,
      tier: item.step && firstOf(item.step).tier,
      state: stateOf(item),
      from: item.nodeId,
      /** While it is `undecided`, this is only what the order of the plans suggests. */
      to: target?.id,
      fate,
      because: isLeft ? whyLeft(item) : undefined,
      /** The nodes that a person may choose for it. There are none if it is simply kept. */
      candidates: mayChoose && target ? [...new Set([...candidates, target.id])] : candidates,
      /** The nodes that may repeat its work: any of it if it is left behind, and otherwise what it did inside. */
      repeatedBy,
      inside: item.inside,
      // What an earlier adoption left behind has had its consent, unless it is now to be done again.
      needsConsent:
        movedOut.length > 0 || (isLeft && mayBeIrreversible(item) && (item.nodeId !== undefined || isRepeatShown)),
      /** The preview shows a node, still to run, that may make the very same call. */
      isRepeatShown,
      record: item.step
    }
  })
}

export type Reviewed = ReturnType<typeof review>[number]
