/**
 * The seed: the journal with which a retry's new run begins. Values are copied as stored, with their secrets' paths.
 */
import type { Seed } from "../../../store/commands/retry.ts"
import type { CarriedNode, EntryData, EntryKind } from "../../../store/entries.ts"
import type { InheritedKeys } from "../../../store/inherited.ts"
import type { NewEntry } from "../../../store/write/changes.ts"
import { openingEntry } from "../../runtime/round/Journal.ts"
import { familyOf, type Round } from "../../runtime/round/Round.ts"
import { executionIdOf } from "../../../flow/roundIds.ts"
import { planToStore } from "../adopt/transfer.ts"
import { carriedExecutions } from "../recorded.ts"
import { NewRun } from "./NewRun.ts"
import type { RetryPlan } from "./RetryPlan.ts"
import { isSound } from "./source.ts"

/** A step that was cut off inside a kept one is left out, or the new run would stop to ask about it. */
export const copiedSteps = ({ kept, source }: RetryPlan) =>
  kept.flatMap((item) => {
    const steps = item.step ? [item.step, ...item.nested.filter(isSound)] : []
    return steps.map((step) => ({ step, target: source.targets.get(item)! }))
  })

const keptNodes = (retryPlan: RetryPlan, trial: Round | undefined): ReadonlyArray<CarriedNode> => {
  const { record, targets, matched, round, positionOf } = retryPlan.source
  const executions = carriedExecutions(round.history)
  // Nodes that share one sealed step, by its key, each get it.
  const sharing = [...matched.found].filter(
    ([{ id }, item]) => targets.get(item) !== id && !retryPlan.impact.affected.has(record.positions.get(id) ?? -1)
  )
  return [...targets, ...sharing.map(([{ id }, item]) => [item, id] as const)]
    .filter(([item]) => retryPlan.isKept(item))
    .map(([item, node]) => {
      const { id, action, inputDigest, child } = item
      const execution = executions.get(id) ?? executionIdOf(round.address.runId, round.address.ordinal)
      const isAhead = trial?.history.carried.ahead.has(id) ?? true
      const standing = retryPlan.hasLost(item) ? "lost" : isAhead ? "ahead" : undefined
      return { node: positionOf(node), id, action, inputDigest, child, execution, standing }
    })
}

/** The cache must not hand back the result of a step that has been undone. */
const mayServeUndoneStep = ({ dropped }: RetryPlan): boolean =>
  [...dropped].some(([{ step }, because]) => because === "undone" && step?.attempts[0]!.data.tier !== "irreversible")

const openingOf = (retryPlan: RetryPlan, heritage: InheritedKeys, at: number, trial: Round | undefined) => {
  const { source } = retryPlan
  const { history, address } = source.round
  const { deadline, maxRounds } = history.opening
  const opening: EntryData["round"] = {
    ...history.opening,
    family: familyOf(source.round),
    maxRounds: address.ordinal === 0 ? source.code.registration.flow.maxRounds : maxRounds,
    deadline: deadline && { ...deadline, startedAtMs: at },
    heritage,
    uncached: mayServeUndoneStep(retryPlan) || (trial && new NewRun(retryPlan, trial).from)
  }
  return openingEntry(address.ordinal, at, opening, history.payload!)
}

/** It is called twice: first without `trial`, and then with a rehearsal of that first seed. */
export const seedOf = (
  retryPlan: RetryPlan,
  heritage: InheritedKeys,
  waits: Seed["waits"],
  at: number,
  trial?: Round
): Seed => {
  const { after, round, positionOf } = retryPlan.source
  const { ordinal } = round.address
  const plan = planToStore(after)
  const entries = [openingOf(retryPlan, heritage, at, trial)]
  const add = <Kind extends EntryKind>(kind: Kind, data: EntryData[Kind], more: Partial<NewEntry> = {}) =>
    entries.push({ round: ordinal, seq: entries.length, kind, at, data: JSON.stringify(data), ...more })

  add("plan", { digest: plan.digest })
  const outcomes = copiedSteps(retryPlan).flatMap(({ step, target }) =>
    step.attempts
      .filter((made) => made.state === "outcome")
      .map((made, n) => ({ made, node: positionOf(target), input: n === 0 ? step.input : undefined }))
  )
  // Their order ranks the members of a join that settled in one millisecond.
  for (const { made, node, input } of outcomes.toSorted((a, b) => a.made.seq - b.made.seq)) {
    add("outcome", { ...made.data, node, cleanup: undefined }, { at: made.at, input, exit: made.exit })
  }
  const withKey = heritage.pins.map(({ node, id, action, child, execution }) => {
    return { node: positionOf(node), id, action, child, execution }
  })
  add("carried", { nodes: [...withKey, ...keptNodes(retryPlan, trial)], retired: heritage.retired })
  // With these on record, code that would decide a branch otherwise than the preview did is stopped.
  const settled = [...(trial?.nodes.seen ?? []).entries()].flatMap(([position, state]) =>
    state === undefined || state === "running" || state === "waiting" ? [] : [[position, state] as const]
  )
  add("nodes", settled)
  return { round: ordinal, plan, entries, waits }
}
