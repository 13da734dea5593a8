/** Folds a round's journal into what is true now. The engine replays from it and the console shows it. */
import { memoize } from "effect/Function"
import { idInItem } from "../plan/itemIds.ts"
import { type StepKind, stepKindOf } from "../plan/stepKind.ts"
import { type Carried, carriedBy, carriedFrom, assignNodes } from "./carried.ts"
import type { AttemptData, EntryData, NodeState, OutcomeData, RecordedCall, StepName, StoredPlan } from "./entries.ts"
import { type MaybeInItem, noProgress, type RecordedLoop } from "./loops/model.ts"
import { type Mover, moverOf } from "./loops/moves.ts"
import { parseEntry, required } from "./records.ts"

/** An Entry row. A reader that needs no values may leave `input` and `exit` out. */
export interface EntryRow extends MaybeInItem {
  readonly seq: number
  readonly kind: string
  readonly at: number
  readonly data: string
  readonly input?: string | null
  readonly exit?: string | null
}

type AttemptBase = {
  /** The position and time of its latest entry. */
  readonly seq: number
  readonly at: number
}

export type Attempt =
  | (AttemptBase & { readonly state: "started" | "suspended" | "unknown" | "cleared"; readonly data: AttemptData })
  | (AttemptBase & { readonly state: "outcome"; readonly data: OutcomeData; readonly exit: string | undefined })

export interface Step {
  readonly key: string
  readonly kind: StepKind
  /** The id of the node that first dispatched it, or that it has been carried to. */
  readonly nodeId: string | undefined
  readonly input: string | undefined
  /** Oldest first, and never empty. */
  readonly attempts: Array<Attempt>
}

export interface RecordedPlan extends StoredPlan {
  readonly digest: string
  /** The fingerprint of the code that recorded it, if a driver did. */
  readonly code?: string | undefined
  readonly generation: number
  /** Node ids by position. */
  readonly ids: ReadonlyArray<string>
}

export interface History {
  readonly opening: EntryData["round"]
  readonly openedAt: number
  readonly payload: string | undefined
  readonly plan: RecordedPlan | undefined
  /** By node id. A node that is absent has not been reached. */
  readonly nodes: Map<string, NodeState>
  readonly steps: Map<string, Step>
  /** The loops that have begun, by their number. */
  readonly loops: Map<number, RecordedLoop>
  /** Each time that an adoption or a retry has carried the round's loops to another plan, oldest first. */
  readonly loopMoves: ReadonlyArray<{ readonly seq: number; readonly move: Mover }>
  readonly cleanups: Map<string, StepName>
  readonly lostCleanups: Array<StepName>
  /** The rollbacks that are registered and have not run, by id. */
  readonly rollbacks: Map<string, StepName>
  /** The keys of the steps whose record does not say whether their cleanup is a rollback or a finalizer. */
  readonly mayHaveRollbacks: ReadonlySet<string>
  readonly carried: Carried
  /** What the latest adoption left behind or put ahead, and must not be done again unseen. */
  readonly guarded: ReadonlyArray<RecordedCall>
  /** In a round that runs an undo: how that ended, if it has. */
  readonly undone: EntryData["undone"] | undefined
  readonly nextSeq: number
}

export const nodeIds = (plan: StoredPlan): ReadonlyArray<string> => {
  const ids = Array.from<string>({ length: plan.nodes.length })
  for (let position = plan.nodes.length - 1; position >= 0; position--) {
    const { parent, segment } = plan.nodes[position]!
    ids[position] = parent === undefined ? segment : ids[parent]! + segment
  }
  return ids
}

/** The items of a loop are folded one by one, each with the same plan. */
const nodeIdsOnce = memoize(nodeIds)

/** The digests of the plans that `foldHistory` needs for these rows. */
export const planDigests = (rows: ReadonlyArray<EntryRow>): ReadonlyArray<string> =>
  rows.filter((row) => row.kind === "plan").map((row) => parseEntry("plan", row.data).digest)

export const lastAttempt = (step: Step): Attempt => step.attempts.at(-1)!

/** Sorts the attempts of a round by when they happened, those that a retry has copied too. */
export const orderOf = (attempt: Attempt): number =>
  (attempt.state === "outcome" ? attempt.data.firstSeq : undefined) ?? attempt.seq

/** Adds an attempt to its step, in place of an earlier state of the same attempt. */
export const putAttempt = (
  steps: Map<string, Step>,
  attempt: Attempt,
  first: { readonly nodeId: string | undefined; readonly input: string | undefined }
): void => {
  const { key, action } = attempt.data
  const step = steps.get(key) ?? { key, kind: stepKindOf(action), ...first, attempts: [] }
  const known = step.attempts.findLastIndex(({ data }) => data.attempt === attempt.data.attempt)
  step.attempts[known === -1 ? step.attempts.length : known] = attempt
  steps.set(key, step)
}

/** Gives what is on record of loops its addresses in a new plan. All else loses its node. */
const moveLoops = ({ nodes, steps, loops }: Pick<History, "nodes" | "steps" | "loops">, move: Mover) => {
  const states = [...nodes]
  nodes.clear()
  for (const [id, state] of states) {
    const to = move(id)
    if (to !== undefined) nodes.set(to, state)
  }
  for (const [no, loop] of loops) {
    const id = move(loop.id)
    if (id === undefined) loops.delete(no)
    else loops.set(no, { ...loop, id, plannedId: move(loop.plannedId)! })
  }
  for (const step of steps.values()) steps.set(step.key, { ...step, nodeId: move(step.nodeId) })
}

/** `rows` are one round's entries in order, and `plans` holds each of their `planDigests`. */
export const foldHistory = (rows: ReadonlyArray<EntryRow>, plans: ReadonlyMap<string, StoredPlan>): History => {
  const first = required(rows[0], "The round's first entry")
  const opening = parseEntry("round", first.data)
  const nodes = new Map<string, NodeState>()
  const steps = new Map<string, Step>()
  const loops = new Map<number, RecordedLoop>()
  const loopMoves: Array<History["loopMoves"][number]> = []
  const cleanups = new Map<string, StepName>()
  const lostCleanups: Array<StepName> = []
  const rollbacks = new Map<string, StepName>()
  const mayHaveRollbacks = new Set<string>()
  let plan: RecordedPlan | undefined
  let carried = carriedFrom(opening)
  let guarded: History["guarded"] = []
  let undone: History["undone"]

  const idAt = (position: number, { loopNo, itemNo }: EntryRow) => {
    const [id, loop] = [plan?.ids[position], loopNo && loops.get(loopNo)]
    return loop && id !== undefined ? idInItem(loop, itemNo!, id) : id
  }

  const put = (row: EntryRow, attempt: Attempt) => {
    const { node } = attempt.data
    putAttempt(steps, attempt, {
      nodeId: node === undefined ? undefined : idAt(node, row),
      input: row.input ?? undefined
    })
  }

  for (const row of rows) {
    const { kind, seq, at } = row
    if (kind === "plan") {
      const { digest, code, loops: moves } = parseEntry(kind, row.data)
      const stored = required(plans.get(digest), "The plan")
      if (moves && plan) {
        loopMoves.push({ seq, move: moverOf(plan, stored, moves) })
        moveLoops({ nodes, steps, loops }, loopMoves.at(-1)!.move)
      }
      plan = { ...stored, digest, code, generation: plan ? plan.generation + 1 : 0, ids: nodeIdsOnce(stored) }
    } else if (kind === "nodes") {
      for (const [position, state] of parseEntry(kind, row.data))
        nodes.set(required(idAt(position, row), "The plan"), state)
    } else if (kind === "loop") {
      const data = parseEntry(kind, row.data)
      loops.set(seq, { ...data, no: seq, plannedId: required(plan?.ids[data.node], "The plan"), progress: noProgress })
    } else if (kind === "progress") {
      const loop = loops.get(row.loopNo ?? 0)
      if (loop) loop.progress = parseEntry(kind, row.data)
    } else if (kind === "outcome") {
      put(row, { state: kind, seq, at, data: parseEntry(kind, row.data), exit: row.exit ?? undefined })
    } else if (kind === "started" || kind === "suspended" || kind === "unknown" || kind === "cleared") {
      put(row, { state: kind, seq, at, data: parseEntry(kind, row.data) })
    } else if (kind === "adopted") {
      guarded = parseEntry(kind, row.data).guarded
      // The entry before it has done this already, for all but what is in loops.
      if (loopMoves.at(-1)?.seq === seq - 1) continue
      nodes.clear()
      assignNodes(steps, () => undefined)
    } else if (kind === "carried") {
      carried = carriedBy(parseEntry(kind, row.data), required(plan, "The plan").ids)
      const { ids } = carried
      assignNodes(steps, (step) => ids.get(step.key) ?? step.nodeId)
    } else if (kind === "rejoined") {
      carried.ahead.delete(parseEntry(kind, row.data).id)
    } else if (kind === "cleanup") {
      const { rollback, hasRun, ...step } = parseEntry(kind, row.data)
      cleanups.set(step.key, step)
      if (rollback === undefined) mayHaveRollbacks.add(step.key)
      else if (rollback && hasRun) rollbacks.delete(rollback)
      else if (rollback) rollbacks.set(rollback, step)
    } else if (kind === "undone") {
      undone = parseEntry(kind, row.data)
    } else if (kind === "cleanup_lost") {
      lostCleanups.push(...parseEntry(kind, row.data).steps)
    }
  }

  return {
    opening,
    openedAt: first.at,
    payload: first.input ?? undefined,
    plan,
    nodes,
    steps,
    loops,
    loopMoves,
    cleanups,
    lostCleanups,
    rollbacks,
    mayHaveRollbacks,
    carried,
    guarded,
    undone,
    nextSeq: rows.at(-1)!.seq + 1
  }
}

/** The position of a node in its plan, and then of each node around it. */
export function* lineOf(plan: StoredPlan, from: number | undefined): Generator<number> {
  for (let at = from; at !== undefined; at = plan.nodes[at]!.parent) yield at
}

/** Whether the node at a position is part of an undo, and so never runs in the round whose plan this is. */
export const isInUndo = (plan: StoredPlan, position: number): boolean =>
  [...lineOf(plan, position)].some((at) => plan.nodes[at]!.role === "undo")
