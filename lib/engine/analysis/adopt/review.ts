/** Says of each thing that a run has begun what a match does with it, and where only a person can tell. */
import type { GraphNode } from "../../../flow/graph/model.ts"
import { stepKindOf } from "../../../plan/stepKind.ts"
import type { StoredExit } from "../../../store/entries.ts"
import { lastAttempt } from "../../../store/history.ts"
import { isHandoff } from "../recorded.ts"
import { callsThatBegin, type NewCall } from "../../runtime/changedCode/newCalls.ts"
import { firstOf } from "../../runtime/round/Round.ts"
import { calleeKey, calleeOf, callKey, type Sighting } from "./calls.ts"
import { isWithdrawn, type Match, type Task } from "./match.ts"
import type { LeftBecause, MappedStep } from "./model.ts"
import { append } from "./pairing.ts"
import { type Begun, isShared, isWeighty } from "./record.ts"

/** A longer list is of no use to choose from. Any equal node may still be chosen. */
const mostListed = 50

const indexBy = <A>(values: Iterable<A>, keyOf: (value: A) => string) => {
  const index = new Map<string, Array<A>>()
  for (const value of values) append(index, keyOf(value), value)
  return (key: string): ReadonlyArray<A> => index.get(key) ?? []
}

const listed = (...lists: ReadonlyArray<ReadonlyArray<Sighting>>) =>
  lists.flatMap((list) => list.slice(0, mostListed).map(({ node }) => node.id))

const isIrreversible = ({ ast }: GraphNode) => ast._tag === "ActionCall" && ast.action.tier === "irreversible"

const stateOf = ({ result, step }: Begun): MappedStep["state"] => {
  const last = step && lastAttempt(step)
  if (!result) return last?.state === "outcome" && last.data.retryAt === undefined ? "failed" : "open"
  return result !== "damaged" && (JSON.parse(result.exit) as StoredExit)._tag === "Success" ? "succeeded" : "failed"
}

export interface Reviewed extends Omit<MappedStep, "question" | "reworded"> {
  readonly item: Begun
  /** A person has been shown a node, still to run, that may make the very same call. */
  readonly isRepeatShown: boolean
}

export const review = (
  { record, graph, chosen, paired, inherited }: Task,
  match: Match,
  gained: ReadonlyArray<NewCall> = []
): ReadonlyArray<Reviewed> => {
  const { found, lost, unfit, sightings } = match
  const homes = new Map([...[...found].toReversed().map(([node, item]) => [item, node] as const), ...lost])
  const sightingAt = new Map(sightings.map((sighting) => [sighting.node, sighting]))
  const pairedWith = new Map([...paired].map(([node, item]) => [item, sightingAt.get(node)]))
  const isChosen = ({ node }: Sighting) => found.has(node) && chosen.has(found.get(node)!)
  const isChecked = (item: Begun) => sightingAt.get(homes.get(item)!)?.inputDigest !== undefined
  const undecided = record.begun.filter((item) => !chosen.has(item) && !lost.has(item) && !isWithdrawn(item))

  const nodesFor = indexBy(sightings, callKey)
  const openNodesFor = indexBy(
    sightings.filter((sighting) => !isChosen(sighting)),
    callKey
  )
  const toRun = sightings.filter(({ node }) => !found.has(node))
  const [newNodesFor, newNodesOf] = [indexBy(toRun, callKey), indexBy(toRun, calleeKey)]
  const addedNodesOf = indexBy(
    sightings.filter(({ node, action }) => !found.has(node) && !inherited.has(node) && stepKindOf(action) === "user"),
    calleeKey
  )
  const blindNodesOf = indexBy(
    sightings.filter((sighting) => sighting.inputDigest === undefined && !sighting.isBeyond && !isChosen(sighting)),
    calleeKey
  )
  const equalsOf = indexBy(undecided, callKey)
  const uncheckedOf = indexBy(
    undecided.filter((item) => !isChecked(item)),
    calleeKey
  )
  const calls = graph.nodes.filter((node) => calleeOf(node))
  const plannedOf = indexBy(calls, (node) => calleeKey(calleeOf(node)!))
  // Where an action's calls are all at the addresses that they had, equal ones have not been mixed up.
  const moved = new Set([
    ...calls.filter(({ id }) => !record.positions.has(id)).map((node) => calleeKey(calleeOf(node)!)),
    ...undecided.filter((item) => item.nodeId && homes.get(item)?.id !== item.nodeId).map(calleeKey)
  ])
  const isAdded = (node: GraphNode) => !found.has(node) && !inherited.has(node)
  const addedFlows = [
    ...sightings.flatMap(({ node, child }) => (child && isAdded(node) ? [node] : [])),
    ...graph.nodes.filter((node) => isHandoff(node) && isAdded(node))
  ]
  const addedActs = sightings.flatMap(({ node }) => (isIrreversible(node) && isAdded(node) ? [node] : []))
  const blind = (item: Begun) => callKey({ ...item, inputDigest: undefined })

  const isInDoubt = (item: Begun, home: GraphNode | undefined) => {
    if (chosen.has(item) || lost.has(item) || isWithdrawn(item) || unfit.has(item)) return false
    // By the time that the inputs turn out to differ, another node may have done it again.
    if (home && !isChecked(item) && isWeighty(item) && newNodesOf(calleeKey(item)).length > 0) return true
    if (!moved.has(calleeKey(item)) && equalsOf(callKey(item)).every(({ nodeId }) => nodeId !== undefined)) return false
    const equal = openNodesFor(callKey(item))
    if (equal.length > 0 && (isChecked(item) || !home)) {
      const rival = pairedWith.get(item)
      // Its own place is to run as new, and it may have been taken for a later call that the old plan had too.
      const isDisplaced = isWeighty(item) && inherited.has(home) && !paired.has(home!)
      const hasRival =
        rival?.isBeyond === false && !found.has(rival.node) && (rival.inputDigest === undefined || isDisplaced)
      // The run had not come that far, so the node may as well be a later call that the old plan had too.
      const mayBeLater = equal[0]!.isBeyond && record.unbegun.has(item.action)
      return hasRival || mayBeLater || (!isShared(item) && (equal.length > 1 || equalsOf(callKey(item)).length > 1))
    }
    const nodes = blindNodesOf(calleeKey(item)).length
    return nodes > 1 || (nodes === 1 && uncheckedOf(calleeKey(item)).length > 1)
  }

  const whyLeft = (item: Begun): LeftBecause => {
    if (chosen.has(item)) return "chosen"
    if (unfit.has(item)) return unfit.get(item)!
    if (isWithdrawn(item)) return "withdrawn"
    const pair = pairedWith.get(item)
    if (pair && !found.has(pair.node)) return "input_changed"
    return pairedWith.has(item) && !pair && plannedOf(calleeKey(item)).length > 0 ? "not_reached" : "removed"
  }

  const repeatsOf = (item: Begun) => {
    const pair = pairedWith.get(item)
    const inPlace = pair && !found.has(pair.node) ? [pair] : []
    const mayBeSame = item.step && item.step.kind !== "user" ? [] : newNodesFor(blind(item))
    const same = listed(inPlace, newNodesFor(callKey(item)), mayBeSame, addedNodesOf(calleeKey(item)))
    // It may have moved into another flow, or what it did inside may have moved out.
    const elsewhere = isWeighty(item) ? [...addedFlows, ...(item.child || item.inside.length > 0 ? addedActs : [])] : []
    return [...new Set([...same, ...elsewhere.slice(0, mostListed).map(({ id }) => id)])]
  }

  const mayRun = new Set([...toRun.map(({ node }) => node), ...graph.nodes.filter(isHandoff)].map(({ id }) => id))
  const gainedCallsTo = callsThatBegin(gained.filter(({ nodeId }) => mayRun.has(nodeId)))

  /** What a step or a child did inside is not replayed for a new node, which would do it again. */
  const movedOutOf = (item: Begun) => {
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

  return record.begun.map((item): Reviewed => {
    const home = homes.get(item)
    const isUndecided = isInDoubt(item, home)
    const settled = lost.has(item) || isChecked(item) ? "kept" : home ? "unchecked" : "left"
    const fate = isUndecided ? "undecided" : settled
    const isLeft = fate === "left"
    const mayChoose = (fate !== "kept" || chosen.has(item)) && !isWithdrawn(item) && !unfit.has(item)
    const candidates = mayChoose ? listed(nodesFor(callKey(item)), nodesFor(blind(item))) : []
    const movedOut = movedOutOf(item)
    const repeatedBy = isLeft ? [...new Set([...repeatsOf(item), ...movedOut])] : movedOut
    const isRepeatShown = newNodesFor(callKey(item)).length + newNodesFor(blind(item)).length > 0
    return {
      item,
      id: item.ref,
      key: item.id,
      action: item.action,
      kind: item.child ? "child" : "step",
      tier: item.step && firstOf(item.step).tier,
      state: stateOf(item),
      from: item.nodeId,
      to: home?.id,
      fate,
      because: isLeft ? whyLeft(item) : undefined,
      candidates: mayChoose && home ? [...new Set([...candidates, home.id])] : candidates,
      repeatedBy,
      inside: item.inside,
      // What an earlier adoption left behind has had its consent, unless it is now to be done again.
      needsConsent: movedOut.length > 0 || (isLeft && isWeighty(item) && (item.nodeId !== undefined || isRepeatShown)),
      isRepeatShown,
      record: item.step
    }
  })
}
