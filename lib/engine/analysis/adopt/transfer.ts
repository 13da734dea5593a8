/** What an adoption writes: three entries at the end of the journal, and the waits under their new nodes. */
import { sha256 } from "../../../plan/digest.ts"
import type { Transfer } from "../../../store/commands/adopt.ts"
import type { CarriedNode, EntryData, RecordedCall, StoredPlan } from "../../../store/entries.ts"
import { placeKey } from "../../../store/loops/model.ts"
import { addressIn, isQuestion, recordedAddress } from "../../runtime/questions/RoundQuestions.ts"
import type { Round } from "../../runtime/round/Round.ts"
import { detailOf } from "../../runtime/round/Waits.ts"
import { carriedExecutions } from "../recorded.ts"
import { verdictAt } from "./JoinMatcher.ts"
import type { Match } from "./match.ts"
import type { OpenItems } from "./openItems.ts"
import { type BegunWork, mayBeIrreversible, stepsOf } from "./record.ts"
import type { Reviewed } from "./review.ts"

const callOf = ({ id, action, inputDigest, child }: BegunWork): RecordedCall => ({ id, action, inputDigest, child })

export const planToStore = (plan: StoredPlan) => {
  const graph = JSON.stringify(plan)
  return { digest: sha256(graph), graph }
}

/** The addresses of the questions that a step is, or has asked inside. */
export const questionsAskedBy = (item: BegunWork): ReadonlyArray<string> =>
  stepsOf(item).flatMap((step) => (isQuestion(step) ? (recordedAddress(step) ?? []) : []))

const waitMover = (
  reviewed: ReadonlyArray<Pick<Reviewed, "item" | "from" | "to">>,
  openItems: ReadonlyArray<Round>,
  formerly: string
): Transfer["moveWait"] => {
  const open = new Set(openItems.map(({ place }) => placeKey(place!)))
  const kept = reviewed.filter(({ to }) => to !== undefined)
  const moves = new Map(kept.map(({ from, to }) => [from, to]))
  const children = new Map(kept.filter(({ item }) => item.child).map(({ item, to }) => [`Child/${item.id}`, to]))
  const askers = new Map(kept.flatMap(({ item, to }) => questionsAskedBy(item).map((name) => [name, to] as const)))
  const dropped = new Set(reviewed.flatMap(({ item, from, to }) => (from && !to ? questionsAskedBy(item) : [])))

  return (wait, at) => {
    // A finished item finds its waits under the addresses that it had, and needs no verdict.
    if (wait.loopNo && wait.state !== "open" && !open.has(placeKey(wait))) {
      return wait.name.startsWith("Join/") ? { ...wait, name: formerly + wait.name } : wait
    }
    const { node: from, readers, ...detail } = detailOf(wait)
    const question = addressIn(wait)
    const asker = question === undefined ? undefined : askers.get(question)
    // Verdicts and answers are found by name, and the new plan may use that name for something else. So the old wait is
    // renamed, and cannot give its result to that.
    const isFormer = wait.name.startsWith("Join/") || (question !== undefined && !asker && dropped.has(question))
    const node = children.get(wait.name) ?? (from === undefined ? undefined : (moves.get(from) ?? asker))
    const isWithdrawn = wait.state === "open" && (isFormer || (from !== undefined && node === undefined))
    // A signal that was used stays used, though its reader is gone.
    const moved = { node, ...detail, readers: readers?.map((reader) => moves.get(reader) ?? "") }
    return {
      ...wait,
      ...(isFormer && { name: formerly + wait.name }),
      ...(isWithdrawn && { state: "closed", dueAt: null, settledAt: at }),
      ...((node !== from || readers) && { detail: JSON.stringify(moved) })
    }
  }
}

/** `pairs` map old positions to new ones. `isAhead` says that a kept step is behind a step that has yet to run. */
export const transferOf = (
  { history, nodes, env, stored }: Round,
  { found, lost, verdicts }: Match,
  reviewed: ReadonlyArray<Reviewed>,
  items: OpenItems,
  pairs: ReadonlyMap<number, number>,
  isAhead: (id: string) => boolean
): Transfer => {
  const executions = carriedExecutions(history)
  const unchecked = new Set(reviewed.flatMap(({ key, fate }) => (fate === "unchecked" ? [key] : [])))
  const carry = (item: BegunWork, nodeId: string, standing: CarriedNode["standing"]): CarriedNode => ({
    node: nodes.positionOf(nodeId)!,
    ...callOf(item),
    execution: executions.get(item.id),
    standing,
    unchecked: unchecked.has(item.id) || undefined
  })
  const { moves } = items
  const inItems = items.work.flatMap(({ item, to, isLost }): ReadonlyArray<CarriedNode> => {
    if (to === undefined) return []
    const place = { node: moves.positionOf(to), address: to, anyInput: moves.takesAnyInput(item, to) || undefined }
    return [{ ...carry(item, to, isLost ? "lost" : isAhead(item.id) ? "ahead" : undefined), ...place }]
  })
  const all = [...reviewed, ...items.work]
  const left = all.filter(({ to }) => to === undefined)
  const known = new Set(all.map(({ item }) => item.id))
  // In a run that is a retry, a node may hold an inherited key and not have begun. The key moves with its node.
  const successors = new Map([...pairs].map(([from, to]) => [history.plan!.ids[from], to]))
  const promised = [...history.carried.byNode].flatMap(([nodeId, carried]) => {
    if (known.has(carried.id)) return []
    // An item's key that has an input is of a step that had begun, in an item which has finished since.
    const address = carried.address && !carried.inputDigest ? moves.move(carried.address) : undefined
    if (address !== undefined) return [{ ...carried, node: moves.positionOf(address), address }]
    const node = successors.get(nodeId)
    return node === undefined ? [] : [{ ...carried, node }]
  })
  const carried: EntryData["carried"] = {
    nodes: [
      ...promised,
      ...inItems,
      ...[...found].map(([node, item]) => carry(item, node.id, isAhead(item.id) ? "ahead" : undefined)),
      ...[...lost].map(([item, node]) => carry(item, node.id, "lost"))
    ],
    retired: [...[...history.carried.retired].filter((id) => !known.has(id)), ...left.map(({ item }) => item.id)]
  }
  const guarded = reviewed
    .filter(({ item, to }) => to === undefined || (isAhead(item.id) && !lost.has(item)))
    .filter(({ item, isRepeatShown }) => !isRepeatShown && (item.result || mayBeIrreversible(item)))
  return {
    // No worker has this code, so the next driver checks the fit again, and one on older code leaves the run alone.
    code: `${env.registry.code}/adopted`,
    plan: planToStore(nodes.plan!),
    loops: stored.rows.some(({ kind }) => kind === "loop") ? moves.moves : undefined,
    carried,
    guarded: guarded.map(({ item }) => callOf(item)),
    moveWait: waitMover(all, items.rounds, `Former/${history.nextSeq}/`),
    verdicts: [
      ...[...verdicts].map(([node, verdict]) => ({ ...verdict.join.wait, ...verdictAt(node, verdict) })),
      ...items.verdicts
    ],
    abandoned: left.flatMap(({ item }) => item.childNo ?? []),
    keptAnswers: []
  }
}
