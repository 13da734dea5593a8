/** Giving a question to other people. */
import type { Transaction } from "../database/Database.ts"
import type { Wait } from "../generated/sqlite/client.ts"
import { noteReassignment } from "../outbox/notices.ts"
import { reassignedTo } from "../queries/assignments.ts"
import type { News } from "../write/changes.ts"
import { audit, type Stamp } from "./audit.ts"
import { openQuestion } from "./complete.ts"

/** Every attempt at a question has the same one. */
const keyOf = ({ runNo, round, name }: Wait) => ({ runNo, round, question: name.replace(/\d+$/, "") })

export const reassign =
  (waitId: number, assignees: ReadonlyArray<string>, stamp: Stamp & { readonly actor: string }) =>
  async (tx: Transaction, news: News) => {
    const found = await openQuestion(tx, waitId, stamp.at)
    if (typeof found === "string") return found
    const { wait, question, runId } = found
    const from = (await reassignedTo(tx, wait)) ?? question.assignees ?? []
    const update = {
      assignees: JSON.stringify(assignees),
      actor: stamp.actor,
      reason: stamp.reason ?? null,
      at: stamp.at
    }
    const key = keyOf(wait)
    await tx.assignment.upsert({ where: { runNo_round_question: key }, create: { ...key, ...update }, update })
    await audit(tx, stamp, "reassign", runId, { task: waitId, name: question.name, from, to: assignees })
    await noteReassignment(tx, wait, assignees, stamp.at, news)
    news.changed.add(wait.runNo)
    return undefined
  }
