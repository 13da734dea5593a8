/** The journal with which a retry begins. Values are copied as they are stored, with the paths of their secrets. */
import { sha256 } from "../../../plan/digest.ts"
import type { Seed } from "../../../store/commands/retry.ts"
import type { CarriedNode, EntryData, EntryKind } from "../../../store/entries.ts"
import type { InheritedKeys } from "../../../store/inherited.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import type { NewEntry } from "../../../store/write/changes.ts"
import { openingEntry } from "../../runtime/round/opening.ts"
import type { Begun } from "../adopt/record.ts"
import { executionIdOf } from "../../values/executionIds.ts"
import { familyOf, type Round } from "../../runtime/round/Round.ts"
import { Course } from "./Course.ts"
import type { Fates } from "./Fates.ts"
import { isSound } from "./source.ts"

/** A step that was cut off inside a kept one is left out, or the new run would stop to ask about it. */
export const copiedSteps = (fates: Fates) =>
  fates.source.record.begun.flatMap((item) =>
    item.step && fates.isKept(item)
      ? [item.step, ...item.nested.filter(isSound)].map((step) => ({ step, home: fates.source.homes.get(item)! }))
      : []
  )

const keptNodes = (fates: Fates, trial: Round | undefined): ReadonlyArray<CarriedNode> => {
  const { record, homes, matched, round, positionOf } = fates.source
  const executions = new Map([...round.history.carried.byNode.values()].map(({ id, execution }) => [id, execution]))
  // Every call of a sealed action with one key is one step.
  const sharing = [...matched.found].filter(
    ([{ id }, item]) => homes.get(item) !== id && !fates.impact.affected.has(record.positions.get(id) ?? -1)
  )
  const places: Array<readonly [Begun, string]> = [...homes, ...sharing.map(([{ id }, item]) => [item, id] as const)]
  return places
    .filter(([item]) => fates.isKept(item))
    .map(([item, node]) => {
      const { id, action, inputDigest, child } = item
      const execution = executions.get(id) ?? executionIdOf(round.address.runId, round.address.ordinal)
      const isAhead = trial?.history.carried.ahead.has(id) ?? true
      const standing = fates.hasLost(item) ? "lost" : isAhead ? "ahead" : undefined
      return { node: positionOf(node), id, action, inputDigest, child, execution, standing }
    })
}

const openingOf = (fates: Fates, heritage: InheritedKeys, at: number, trial: Round | undefined) => {
  const { source } = fates
  const { history, address } = source.round
  const { deadline, maxRounds } = history.opening
  const opening: EntryData["round"] = {
    ...history.opening,
    family: familyOf(source.round),
    maxRounds: address.ordinal === 0 ? source.code.registration.flow.maxRounds : maxRounds,
    deadline: deadline && { ...deadline, startedAtMs: at },
    heritage,
    uncached: trial && new Course(fates, trial).from
  }
  return openingEntry(address.ordinal, at, opening, history.payload!)
}

/** `trial` is a rehearsal of the seed that was made without one. It says how far the kept steps take the new run. */
export const seedOf = (
  fates: Fates,
  heritage: InheritedKeys,
  waits: Seed["waits"],
  at: number,
  trial?: Round
): Seed => {
  const { after, round, positionOf } = fates.source
  const { ordinal } = round.address
  const graph = JSON.stringify(after)
  const plan = { digest: sha256(graph), graph }
  const entries = [openingOf(fates, heritage, at, trial)]
  const add = <Kind extends EntryKind>(kind: Kind, data: EntryData[Kind], more: Partial<NewEntry> = {}) =>
    entries.push({ round: ordinal, seq: entries.length, kind, at, data: JSON.stringify(data), ...more })

  add("plan", { digest: plan.digest })
  const outcomes = copiedSteps(fates).flatMap(({ step, home }) =>
    step.attempts
      .filter((made) => made.state === "outcome")
      .map((made, n) => ({ made, node: positionOf(home), input: n === 0 ? step.input : undefined }))
  )
  // Their order ranks the members of a join that settled in one millisecond.
  for (const { made, node, input } of outcomes.toSorted((a, b) => a.made.seq - b.made.seq)) {
    add("outcome", { ...made.data, node, cleanup: undefined }, { at: made.at, input, exit: made.exit })
  }
  const pinned = heritage.pins.map(({ node, id, action, child, execution }) => {
    return { node: positionOf(node), id, action, child, execution }
  })
  add("carried", { nodes: [...pinned, ...keptNodes(fates, trial)], retired: heritage.retired })
  // With these on record, code that would decide a branch otherwise than the preview did is stopped.
  const settled = [...(trial?.nodes.seen ?? []).entries()].flatMap(([position, state]) =>
    state === undefined || state === "running" || state === "waiting" ? [] : [[position, state] as const]
  )
  add("nodes", settled)
  return { round: ordinal, plan, entries, waits }
}

/** The round as it would be read back. */
export const seeded = ({ source }: Fates, { plan, entries, waits }: Seed): StoredRound => ({
  rows: entries,
  plans: new Map([[plan.digest, source.after]]),
  waits,
  childExits: source.round.childExits
})
