/** Giving an open question another prompt, context or routing, and keeping track of who has read that. */
import type { Transaction } from "../database/Database.ts"
import type { InputsAhead, Question, WaitDetail } from "../entries.ts"
import { noteReassignment } from "../outbox/notices.ts"
import { findWait } from "../queries/answers.ts"
import { reassignedTo } from "../queries/assignments.ts"
import type { Passwords } from "../secrets/passwords.ts"
import { detailWithPasswords } from "../secrets/waits.ts"
import type { News } from "../write/changes.ts"
import { lockRuns } from "../write/locks.ts"
import { lockRun } from "./audit.ts"

export interface Rewording {
  readonly runId: string
  readonly round: number
  /** The name of the question's wait. */
  readonly name: string
  readonly wording: Pick<Question, "prompt" | "promptParts" | "context" | "assignees" | "excludeStarter">
  /** If only the routing has changed, whoever has read the question need not read it again. */
  readonly isNewWording: boolean
  readonly inputsAhead: InputsAhead | undefined
  /** The passwords that the round knows, since the new wording may contain one. */
  readonly passwords: Passwords
  readonly code: string
  /** The run's epoch when its record was read. */
  readonly epoch: number
  /** Whether the run's own driver asks for this. */
  readonly isDriver: boolean
  readonly at: number
}

type Routed = Pick<Question, "assignees" | "excludeStarter">

const namesIn = ({ assignees = [] }: Routed) => JSON.stringify(assignees.toSorted())

const hasSameAssignees = (a: Routed, b: Routed) => namesIn(a) === namesIn(b)

export const hasSameRouting = (a: Routed, b: Routed): boolean =>
  hasSameAssignees(a, b) && Boolean(a.excludeStarter) === Boolean(b.excludeStarter)

/**
 * Gives the wait's new detail, or nothing if it is too late: an answered question keeps what its giver saw. While a run
 * has a driver only that may reword, since it compares the answer with the wording that it has in memory.
 */
export const reword =
  ({ runId, round, name, wording, isNewWording, inputsAhead, passwords, code, epoch, isDriver, at }: Rewording) =>
  async (tx: Transaction, news: News): Promise<WaitDetail | undefined> => {
    const run = await lockRun(tx, runId)
    if (run?.epoch !== epoch || (run.owner !== null && !isDriver)) return undefined
    const wait = await findWait(tx, run.no, round, name)
    const before = JSON.parse(wait?.detail ?? "{}") as WaitDetail
    if (wait?.state !== "open" || !before.question) return undefined
    // Two people may have opened the question at once.
    if (before.wordedBy === code && !isDriver) return undefined
    const { prompt, promptParts, context } = isNewWording ? wording : before.question
    const { assignees, excludeStarter } = wording
    const question = { ...before.question, prompt, promptParts, context, assignees, excludeStarter }
    const isSameContext = JSON.stringify(before.question.context) === JSON.stringify(context)
    const hasNewContext = before.reworded?.hasNewContext === true || !isSameContext
    const reworded = isNewWording ? { at, hasNewContext, readBy: [], refused: [] } : before.reworded
    const detail = { ...before, question, wordedBy: code, reworded, inputsAhead }
    const text = detailWithPasswords(JSON.stringify(detail), passwords)
    await tx.wait.update({ where: { id: wait.id }, data: { detail: text } })
    // An operator's reassignment is stored apart from the question, and goes before its assignees.
    if (!hasSameAssignees(before.question, question) && !(await reassignedTo(tx, wait)))
      await noteReassignment(tx, wait, assignees ?? [], at, news)
    news.changed.add(run.no)
    return JSON.parse(text) as WaitDetail
  }

/** Adds someone to those who have read an open question's wording, or been refused for not having. */
export const noteCaller = async (
  tx: Transaction,
  waitId: number,
  list: "readBy" | "refused",
  actor: string,
  isCurrent: (detail: WaitDetail) => boolean = () => true
): Promise<void> => {
  await lockRuns(tx, "id", [waitId])
  const wait = await tx.wait.findUnique({ where: { id: waitId } })
  const detail = JSON.parse(wait?.detail ?? "{}") as WaitDetail
  const { reworded } = detail
  if (wait?.state !== "open" || !reworded || reworded[list].includes(actor) || !isCurrent(detail)) return
  const noted = { ...detail, reworded: { ...reworded, [list]: [...reworded[list], actor] } }
  await tx.wait.update({ where: { id: waitId }, data: { detail: JSON.stringify(noted) } })
}
