/** Whom an operator has given a question to, in place of the flow's assignees. */
import type { Transaction } from "../database/Database.ts"
import { waitReasons } from "../entries.ts"
import { lookUp, numbers, selectRows, sql } from "../sql/index.ts"

/** Joins the wait `w` to its assignment `a`. Every attempt at a question shares one. */
export const assignmentOfWait = sql`a."runNo" = w."runNo" AND a.round = w.round AND a.question = rtrim(w.name, '0123456789')`

type Asking = { readonly id: number; readonly reason: string | null }

export const withReassignments = async <Wait extends Asking>(client: Transaction, waits: ReadonlyArray<Wait>) => {
  const questions = waits.filter(({ reason }) => reason === waitReasons.approval).map(({ id }) => id)
  const rows =
    questions.length === 0
      ? []
      : await selectRows<{ id: number; assignees: string }>(
          client,
          ["id", "assignees"],
          sql`SELECT w.id, a.assignees FROM ${numbers(questions)} AS asked ${lookUp("Wait", "w", sql`w.id = asked.value`)}
            ${lookUp("Assignment", "a", assignmentOfWait)}`
        )
  const byId = new Map(rows.map(({ id, assignees }) => [id, JSON.parse(assignees) as ReadonlyArray<string>]))
  return waits.map((wait) => ({ ...wait, reassignedTo: byId.get(wait.id) }))
}

export const reassignedTo = async (client: Transaction, wait: Asking) =>
  (await withReassignments(client, [wait]))[0]!.reassignedTo
