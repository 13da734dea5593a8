/** Whom an operator has given a question to, in place of the flow's assignees. */
import type { Transaction } from "../database/Database.ts"
import { waitReasons } from "../entries.ts"
import { each, selectRows, sql } from "./query.ts"

/** Joins the wait `w` to its assignment `a`. Every attempt at a question shares one. */
export const assignmentOfWait = sql`a.runNo = w.runNo AND a.round = w.round AND a.question = rtrim(w.name, '0123456789')`

export const withReassignments = async <Wait extends { readonly id: number; readonly reason: string | null }>(
  client: Transaction,
  waits: ReadonlyArray<Wait>
) => {
  const questions = waits.filter(({ reason }) => reason === waitReasons.approval).map(({ id }) => id)
  const rows =
    questions.length === 0
      ? []
      : await selectRows<{ id: number; assignees: string }>(
          client,
          ["id", "assignees"],
          sql`SELECT w.id, a.assignees FROM ${each(questions)} AS asked CROSS JOIN Wait w ON w.id = asked.value
            CROSS JOIN Assignment a ON ${assignmentOfWait}`
        )
  const byId = new Map(rows.map(({ id, assignees }) => [id, JSON.parse(assignees) as ReadonlyArray<string>]))
  return waits.map((wait) => ({ ...wait, reassignedTo: byId.get(wait.id) }))
}
