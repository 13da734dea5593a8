/** Reads one round for display, passing over what is damaged, and reading no more of its steps than is wanted. */
import * as Effect from "effect/Effect"
import { outermostKey } from "../../store/carried.ts"
import { hasEnded, type NodeState } from "../../store/entries.ts"
import { type Attempt, type EntryRow, putAttempt, type Step } from "../../store/history.ts"
import type { Moves } from "../../store/loops/model.ts"
import { findAttempts, findFrame, findValue } from "../../store/queries/journal.ts"
import type { RunRow } from "../../store/queries/runs.ts"
import { explained } from "../values/errors.ts"
import { type BegunLoop, Generations, type InItem } from "./Generations.ts"
import { Placements } from "./placements.ts"
import { type KnownPlan, loadPlan, noPlan } from "./plans.ts"
import { present } from "../present.ts"
import {
  readAttempt,
  readLoopEntry,
  readLostCleanups,
  readNodeStates,
  readOpening,
  readPlanEntry
} from "../values/stored.ts"
import { maxValueLength, showExit, showInput } from "../values/values.ts"

export const damageNotice = "Part of this run's record is damaged, and is left out."

/** Which nodes' steps to read. */
export type Focus = (id: string, state: NodeState | undefined) => boolean

/** The steps of a node that has succeeded change nothing that is shown of the round. */
export const unsettled: Focus = (_, state) => state !== "built" && state !== "clean"

class Fold {
  /** By address. One in an item is here once that item has been read. */
  readonly loops = new Map<string, BegunLoop>()
  readonly generations = new Generations()
  readonly nodes = new Map<string, NodeState>()
  readonly steps = new Map<string, Step>()
  readonly lostCleanups: Array<{ readonly key: string; readonly action: string }> = []
  readonly placements = new Placements()
  /** The keys of the steps that an adoption has left behind. */
  readonly left = new Set<string>()
  plan: KnownPlan | undefined
  damaged = false

  checked<A>(value: A | undefined): A | undefined {
    this.damaged ||= value === undefined
    return value
  }

  /** Only the nodes of loops that are carried to the new plan keep their states. */
  addPlan(seq: number, plan: KnownPlan, moves: Moves | undefined): void {
    this.plan = plan
    const { move } = this.generations.add(seq, plan, moves)
    if (move === undefined) return
    const kept = [...this.nodes].map(([id, state]) => [move(id), state] as const)
    this.nodes.clear()
    for (const [id, state] of kept) if (id !== undefined) this.nodes.set(id, state)
  }

  addStates({ seq, data }: EntryRow, item?: InItem): void {
    this.checked(this.plan)
    for (const [position, state] of this.checked(readNodeStates(data)) ?? []) {
      const id = this.generations.addressOf(seq, position, item)
      if (id !== undefined) this.nodes.set(id, state)
    }
  }

  /** Call it once every plan has been added. */
  addLoop({ seq, data }: EntryRow): BegunLoop | undefined {
    const loop = this.generations.loopOf(seq, this.checked(readLoopEntry(data)))
    if (loop) this.loops.set(loop.id, loop)
    return loop
  }

  addAttempt({ kind, seq, at, ...row }: EntryRow, item?: InItem): void {
    const data = this.checked(readAttempt(row.data))
    if (data === undefined) return
    const nodeId = this.generations.addressOf(seq, data.node, item)
    if (item && this.placements.isLeft(data.parent ?? data.key)) this.left.add(data.key)
    // No values are loaded. With its first entry's position as its input, a step says where its real input is.
    putAttempt(this.steps, { state: kind, seq, at, data } as Attempt, { nodeId, input: String(seq) })
  }

  addPlacements(row: EntryRow): void {
    if (row.kind === "adopted" && !this.generations.all.at(-1)?.move) this.nodes.clear()
    this.placements.add(row, this.plan)
  }

  placeSteps(): void {
    for (const step of this.placements.isEmpty ? [] : this.steps.values()) {
      const [seq, outermost] = [Number(step.input), outermostKey(this.steps, step.key)]
      if (this.placements.isLeft(outermost)) this.left.add(step.key)
      this.steps.set(step.key, { ...step, nodeId: this.placements.nodeOf(seq, outermost, step.nodeId) })
    }
  }
}

/** Without a focus, no step is read. No item of a loop is: `Loops` adds those that are wanted. */
export const readRound = Effect.fnUntraced(function* (run: RunRow, round: number, focus?: Focus) {
  const [first, ...rest] = yield* findFrame(run.no, round)
  const history = new Fold()
  const flow = history.checked(readOpening(first?.data))?.flow ?? run.flow
  for (const row of rest) {
    if (row.kind === "nodes") history.addStates(row)
    else if (row.kind === "adopted" || row.kind === "carried") history.addPlacements(row)
    else if (row.kind === "plan") {
      const { digest = "", loops } = readPlanEntry(row.data) ?? {}
      history.addPlan(row.seq, history.checked(yield* loadPlan(digest)) ?? noPlan, loops)
    } else if (row.kind !== "loop")
      history.lostCleanups.push(...(history.checked(readLostCleanups(row.data))?.steps ?? []))
  }
  for (const row of rest) if (row.kind === "loop") history.addLoop(row)

  const ended = round < run.round || hasEnded(run.status)
  if (focus) {
    const wanted: Array<number> = []
    for (const { plan } of history.generations.all) {
      plan.ids.forEach((id, position) => focus(id, history.nodes.get(id)) && wanted.push(position))
    }
    const isSettled = wanted.length === 0 && history.plan !== undefined && ended
    // The position in a carried step's entries is that of a node which it no longer has.
    const positions = history.placements.isEmpty ? wanted : undefined
    for (const row of isSettled ? [] : yield* findAttempts(run.no, round, positions)) history.addAttempt(row)
    history.placeSteps()
  }
  return { runNo: run.no, round, flow, history, damaged: history.damaged, ended, parked: !ended && run.owner === null }
})

export type Round = Effect.Success<ReturnType<typeof readRound>>

/** Reads the values of a round's steps, none longer than `longest`, until they come to `allowance` bytes. */
export const valueReader = ({ runNo, round }: Round, allowance = 2 * maxValueLength, longest = maxValueLength) => {
  let leftOut = false
  const take = Effect.fnUntraced(function* (seq: number, column: "input" | "exit") {
    const limit = Math.min(allowance, longest)
    const stored = yield* findValue(runNo, round, seq, column, limit)
    if ((stored?.bytes ?? 0) > limit) leftOut = true
    else allowance -= stored?.bytes ?? 0
    return { stored, limit }
  })

  return {
    hasLeftOut: () => leftOut,
    input: Effect.fnUntraced(function* (step: Step) {
      const { stored, limit } = yield* take(Number(step.input), "input")
      if (stored?.bytes === null) return {}
      const shown = showInput(stored, limit)
      return "value" in shown ? { input: shown.value } : { inputOmitted: shown.omitted }
    }),
    outcome: Effect.fnUntraced(function* (attempt: Attempt) {
      const { stored, limit } = yield* take(attempt.seq, "exit")
      return explained(showExit(stored, limit))
    })
  }
}

/** Names a step, and the node that it belongs to. */
export const stepRef = (step: Step) =>
  present({ key: step.key, action: step.attempts[0]!.data.action, node: step.nodeId })
