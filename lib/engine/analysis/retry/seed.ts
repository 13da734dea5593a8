/**
 * The seed: the journal with which a retry's new run begins. Values are copied as stored, with their secrets' paths.
 */
import type { Seed } from "../../../store/commands/retry.ts"
import type { CarriedNode, EntryData, EntryKind } from "../../../store/entries.ts"
import { orderOf } from "../../../store/history.ts"
import type { InheritedKeys } from "../../../store/inherited.ts"
import { aboutLoop, ownEntries } from "../../../store/loops/model.ts"
import type { NewEntry } from "../../../store/write/changes.ts"
import { openingEntry } from "../../runtime/round/Journal.ts"
import { familyOf, type Round } from "../../runtime/round/Round.ts"
import { executionIdOf } from "../../../flow/roundIds.ts"
import { planToStore } from "../adopt/transfer.ts"
import { carriedExecutions } from "../recorded.ts"
import type { KeptLoops } from "./KeptLoops.ts"
import { NewRun } from "./NewRun.ts"
import type { RetryPlan } from "./RetryPlan.ts"
import { isSound } from "./source.ts"

/** A step that was cut off inside a kept one is left out, or the new run would stop to ask about it. */
export const copiedSteps = ({ kept, source }: RetryPlan) =>
  kept.flatMap((item) => {
    const steps = item.step ? [item.step, ...item.nested.filter(isSound)] : []
    return steps.map((step) => ({ step, target: source.targets.get(item)!, place: source.round.place }))
  })

const keptNodes = (
  { moves }: KeptLoops,
  retryPlan: RetryPlan,
  trial: Round | undefined
): ReadonlyArray<CarriedNode> => {
  const { record, targets, matched, round, positionOf } = retryPlan.source
  const executions = carriedExecutions(round.history)
  // Nodes that share one sealed step, by its key, each get it.
  const sharing = [...matched.found].filter(
    ([{ id }, item]) => targets.get(item) !== id && !retryPlan.impact.affected.has(record.positions.get(id) ?? -1)
  )
  return [...targets, ...sharing.map(([{ id }, item]) => [item, id] as const)]
    .filter(([item]) => retryPlan.isKept(item) || retryPlan.goesOn(item))
    .map(([item, node]) => {
      const { id, action, inputDigest, child } = item
      const execution = executions.get(id) ?? executionIdOf(round.address.runId, round.address.ordinal)
      const isAhead = trial?.history.carried.ahead.has(id) ?? true
      const standing = retryPlan.hasLost(item) ? "lost" : isAhead ? "ahead" : undefined
      const inItem = round.item && { address: node, anyInput: moves.takesAnyInput(item, node) || undefined }
      return { node: positionOf(node), id, action, inputDigest, child, execution, standing, ...inItem }
    })
}

/** The cache must not hand back the result of a step that has been undone. */
const mayServeUndoneStep = ({ dropped }: RetryPlan): boolean =>
  [...dropped].some(([{ step }, because]) => because === "undone" && step?.attempts[0]!.data.tier !== "irreversible")

/**
 * The entries that begin the kept loops, and the plans that their items' entries refer to. They keep their `seq`, as
 * those items' entries do, since a loop's number is its `seq`.
 */
const loopEntries = ({ top, loops }: KeptLoops): ReadonlyArray<NewEntry> => {
  if (loops.length === 0) return []
  const { round } = top.source
  const beginnings = loops.map(({ holder, loop }) =>
    holder.source.round.stored.rows.find(({ seq }) => seq === loop.recorded.no)!
  )
  const rows = [...round.planRows.slice(1), ...beginnings].toSorted((a, b) => a.seq - b.seq)
  const first = rows.find(({ kind }) => kind === "loop")!.seq
  return rows.map(({ seq, kind, at, data, loopNo, itemNo }): NewEntry => {
    const place = loopNo ? { loopNo, itemNo: itemNo! } : seq >= first && ownEntries
    return { round: round.address.ordinal, seq, kind: kind === "loop" ? kind : "plan", at, data, ...place }
  })
}

const openingOf = (kept: KeptLoops, heritage: InheritedKeys, at: number, trial: Round | undefined) => {
  const { source } = kept.top
  const { history, address } = source.round
  const { deadline, maxRounds } = history.opening
  const opening: EntryData["round"] = {
    ...history.opening,
    family: familyOf(source.round),
    maxRounds: address.ordinal === 0 ? source.code.registration.flow.maxRounds : maxRounds,
    deadline: deadline && { ...deadline, startedAtMs: at },
    heritage,
    uncached: kept.plans.some(mayServeUndoneStep) || (trial && new NewRun(kept, trial).from)
  }
  return openingEntry(address.ordinal, at, opening, history.payload!)
}

/** It is called twice: first without `trial`, and then with a rehearsal of that first seed. */
export const seedOf = (
  kept: KeptLoops,
  heritage: InheritedKeys,
  waits: Seed["waits"],
  at: number,
  trial?: Round
): Seed => {
  const { after, round } = kept.top.source
  const { positionOf, moves } = kept.moves
  const hasLoops = kept.loops.length > 0
  const { ordinal } = round.address
  const plan = planToStore(after)
  const entries = [openingOf(kept, heritage, at, trial), ...loopEntries(kept)]
  let seq = hasLoops ? round.history.nextSeq : 1
  const add = <Kind extends EntryKind>(kind: Kind, data: EntryData[Kind], more: Partial<NewEntry> = {}) =>
    entries.push({
      round: ordinal,
      seq: seq++,
      kind,
      at,
      data: JSON.stringify(data),
      ...(hasLoops && ownEntries),
      ...more
    })

  add("plan", { digest: plan.digest, retriedOn: round.fingerprint, loops: hasLoops ? moves : undefined })
  for (const { loop, progress } of kept.loops) {
    add("progress", progress, { loopNo: loop.recorded.no, itemNo: aboutLoop.progress })
  }
  const outcomes = kept.plans
    .flatMap(copiedSteps)
    .flatMap(({ step, target, place }) =>
      step.attempts
        .filter((made) => made.state === "outcome")
        .map((made, n) => ({ made, place, node: positionOf(target), input: n === 0 ? step.input : undefined }))
    )
  // Their order is that of the undos, and ranks the members of a join that settled in one millisecond.
  for (const { made, place, node, input } of outcomes.toSorted((a, b) => orderOf(a.made) - orderOf(b.made))) {
    const data = { ...made.data, node, cleanup: undefined, firstSeq: hasLoops ? orderOf(made) : undefined }
    add("outcome", data, { at: made.at, input, exit: made.exit, ...place })
  }
  const withKey = heritage.pins.map(({ node, id, action, child, execution, isInItem }) => {
    return { node: positionOf(node), id, action, child, execution, address: isInItem && node }
  })
  add("carried", {
    nodes: [...withKey, ...kept.plans.flatMap((one) => keptNodes(kept, one, trial))],
    retired: heritage.retired
  })
  // With these on record, code that would decide a branch otherwise than the preview did is stopped.
  const settled = [...(trial?.nodes.seen ?? []).entries()].flatMap(([position, state]) =>
    state === undefined || state === "running" || state === "waiting" ? [] : [[position, state] as const]
  )
  add("nodes", settled)
  return { round: ordinal, plan, entries, waits, items: kept.rowsToCopy, reopened: kept.spared.but }
}
