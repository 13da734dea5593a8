/** Ties a command to the state that its preview showed. */
import { createHash } from "node:crypto"
import type { Transaction } from "../database/Database.ts"
import { hasEnded } from "../entries.ts"

type Reading = Pick<Transaction, "entry" | "wait" | "quarantine">

interface RunRow {
  readonly no: number
  readonly id: string
  readonly status: string
  readonly round: number
  readonly cancelRequestedAt: number | null
}

const digest = (value: unknown) => createHash("sha256").update(JSON.stringify(value)).digest("base64url")

/** Sorted here, because the two databases order text differently. */
const inOrder = (rows: ReadonlyArray<object>) => rows.map((row) => JSON.stringify(Object.values(row))).toSorted()

/**
 * Names how far a run has come: its steps, its waits, its holds and its end. A drive that only parks again leaves it as
 * it was, and so do log lines, a restart and a change of worker. A preview takes it before it reads anything else.
 */
export const progressOf = async (tx: Reading, run: RunRow): Promise<string> => {
  const { no: runNo, id, status, round, cancelRequestedAt } = run
  const entries = await tx.entry.count({ where: { runNo, kind: { notIn: ["log", "nodes"] } } })
  // A loop may have a completed wait for each of its items. Those never change again, so their number will do.
  const completedInItems = { state: "done", loopNo: { not: null } }
  const completed = await tx.wait.count({ where: { runNo, round, ...completedInItems } })
  const waits = await tx.wait.findMany({
    where: { runNo, round, state: { not: "closed" }, NOT: completedInItems },
    select: { name: true, state: true }
  })
  // An ancestor's hold is left out, so that a bulk resume may come to a family's runs in any order.
  const holds = await tx.quarantine.findMany({
    where: { runNo, cause: { not: "ancestor" } },
    select: { cause: true, at: true, detail: true }
  })
  // Each worker notes on a `plan_changed` hold that its code does not fit, and that moves nothing.
  const held = holds.map((hold) => (hold.cause === "plan_changed" ? { ...hold, detail: "" } : hold))
  return digest([
    id,
    hasEnded(status) && status,
    cancelRequestedAt,
    round,
    entries,
    completed,
    inOrder(waits),
    inOrder(held)
  ])
}

/**
 * The token that a preview gives out. `shown` is whatever it said that depends on more than this run's record, such as
 * on the loaded code. So code counts by what it would do, and equal code gives an equal token in every process.
 */
export const stateToken = (progress: string, shown: unknown): string => digest([progress, shown])

/** What a command was given, and what its preview, made again just now, would show. */
export interface Expected {
  readonly token: string
  readonly shown: unknown
}

/** Call it in the command's transaction, once the run is locked. Without a token, a command is tied to nothing. */
export const hasMoved = async (tx: Reading, run: RunRow, expected: Expected | undefined): Promise<boolean> =>
  expected !== undefined && stateToken(await progressOf(tx, run), expected.shown) !== expected.token
