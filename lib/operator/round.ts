/** Reads one round for display, passing over what is damaged. */
import * as Effect from "effect/Effect"
import { hasEnded, type StoredPlan } from "../store/entries.ts"
import { type Attempt, type EntryRow, foldHistory, planDigests, type Step } from "../store/history.ts"
import { findEntries, findPlans, findValue } from "../store/queries/journal.ts"
import type { RunRow } from "../store/queries/runs.ts"
import { readAttempt, readLostCleanups, readNodeStates, readOpening, readPlan, readPlanEntry } from "./stored.ts"
import { present } from "./present.ts"
import { maxValueLength, showExit, showInput, type ShownOutcome, tooLarge } from "./values.ts"

export const damageNotice = "Part of this run's record is damaged, and is left out."

const readers: Record<string, (data: string) => unknown> = {
  plan: readPlanEntry,
  nodes: readNodeStates,
  started: readAttempt,
  suspended: readAttempt,
  outcome: readAttempt,
  unknown: readAttempt,
  cleared: readAttempt,
  cleanup_lost: readLostCleanups
}

const isReadable = (row: EntryRow) => !Object.hasOwn(readers, row.kind) || readers[row.kind]!(row.data) !== undefined
const noPlan: StoredPlan = { nodes: [], edges: [] }

export const readRound = Effect.fnUntraced(function* (run: RunRow, round: number) {
  const [first, ...rest] = yield* findEntries(run.no, round)
  const opening = readOpening(first?.data)
  const readable = rest.filter(isReadable)
  const digests = planDigests(readable)
  const stored = new Map((yield* findPlans(digests)).map(({ digest, graph }) => [digest, readPlan(graph)]))
  const firstPlan = readable.findIndex((row) => row.kind === "plan")

  const rows = readable
    .filter((row, index) => row.kind !== "nodes" || (firstPlan !== -1 && index > firstPlan))
    // No values are loaded. With its position as each entry's input, a step says where its real input is.
    .map((row) => ({ ...row, input: String(row.seq) }))
  const history = foldHistory(
    [
      { seq: 0, kind: "round", at: first?.at ?? run.createdAt, data: JSON.stringify(opening ?? { flow: run.flow }) },
      ...rows
    ],
    new Map(digests.map((digest) => [digest, stored.get(digest) ?? noPlan]))
  )
  const damaged = !opening || rows.length < rest.length || digests.some((digest) => !stored.get(digest))
  return { runNo: run.no, round, history, damaged, ended: round < run.round || hasEnded(run.status) }
})

export type Round = Effect.Success<ReturnType<typeof readRound>>

/** Reads the values of a round's steps until they come to `allowance` characters. */
export const valueReader = ({ runNo, round }: Round, allowance = 2 * maxValueLength) => {
  const take = Effect.fnUntraced(function* (seq: number, column: "input" | "exit") {
    const limit = Math.min(allowance, maxValueLength)
    const stored = yield* findValue(runNo, round, seq, column)
    allowance -= stored?.text?.length ?? 0
    return { stored, limit }
  })

  return {
    input: Effect.fnUntraced(function* (step: Step) {
      if (allowance <= 0) return { inputOmitted: tooLarge.omitted }
      const { stored, limit } = yield* take(Number(step.input), "input")
      if (stored?.text === null) return {}
      const shown = showInput(stored, limit)
      return "value" in shown ? { input: shown.value } : { inputOmitted: shown.omitted }
    }),
    outcome: Effect.fnUntraced(function* (attempt: Attempt) {
      if (allowance <= 0) return { outcomeOmitted: tooLarge.omitted } as ShownOutcome
      const { stored, limit } = yield* take(attempt.seq, "exit")
      return showExit(stored, limit)
    })
  }
}

/** Names a step, and the node that it belongs to. */
export const stepRef = (step: Step) =>
  present({ key: step.key, action: step.attempts[0]!.data.action, node: step.nodeId })
