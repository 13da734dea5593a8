/** Completing a run's deferreds from outside it. The first completion stands. */
import type { Transaction } from "../database/Database.ts"
import { type Json, type WaitDetail, waitReasons } from "../entries.ts"
import type { Wait } from "../generated/sqlite/client.ts"
import type { News } from "../write/changes.ts"
import { holdAdmissions, lockRuns } from "../write/locks.ts"
import { completeWaits } from "../write/wake.ts"
import { audit, lockRun, openRun, type Stamp } from "./audit.ts"

export interface Address {
  readonly runId: string
  /** Without one, the run's current round. */
  readonly round: number | undefined
  readonly name: string
}

const find = async (tx: Transaction, { runId, round, name }: Address) => {
  const run = await openRun(tx, runId)
  if (typeof run === "string") return run
  const where = { runNo: run.no, round: round ?? run.round, name }
  return { run, where, wait: await tx.wait.findUnique({ where: { runNo_round_name: where } }) }
}

type Found = Exclude<Awaited<ReturnType<typeof find>>, string>

/** A completion is kept even if nothing waits for it yet, or any more. */
const record = async (tx: Transaction, { where, wait }: Found, exit: string, stamp: Stamp, news: News) => {
  const { id } =
    wait?.state === "open"
      ? wait
      : await tx.wait.upsert({
          where: { runNo_round_name: where },
          create: { ...where, state: "open" },
          update: { state: "open", openedAt: null }
        })
  await completeWaits(tx, "id", [id], { at: stamp.at, exit, by: stamp.actor }, news)
}

export const completeDeferred = (address: Address, exit: string, at: number) => async (tx: Transaction, news: News) => {
  let found = await find(tx, address)
  if (found === "run_not_found") {
    await holdAdmissions(tx)
    found = await find(tx, address)
  }
  if (found === "run_not_found" && address.round === undefined) {
    const key = { runId: address.runId, name: address.name }
    await tx.earlyCompletion.upsert({ where: { runId_name: key }, create: { ...key, exit, at }, update: {} })
  } else if (typeof found !== "string" && found.where.round === found.run.round && found.wait?.state !== "done") {
    await record(tx, found, exit, { at }, news)
  }
}

export const signal =
  (runId: string, name: string, exit: string, stamp: Stamp) => async (tx: Transaction, news: News) => {
    const found = await find(tx, { runId, round: undefined, name: `WaitFor/${name}` })
    if (typeof found === "string") return found
    // Questions live in the same namespace, as `<name>#<attempt>`, and a signal must not answer one in advance.
    if (/#\d+$/.test(name) && found.wait?.reason !== waitReasons.event) return "signal_is_question"
    if (found.wait?.state === "done") return "already_signalled"
    await record(tx, found, exit, stamp, news)
    await audit(tx, stamp, "signal", runId, { name })
    return undefined
  }

/** A question's deadline holds even while its run does nothing, as in quarantine. */
const isOverdue = (wait: Wait, at: number) =>
  wait.reason === waitReasons.approval && wait.wakeAt !== null && wait.wakeAt <= at

const detailOf = (wait: Wait) => JSON.parse(wait.detail ?? "{}") as WaitDetail

export const completeIfWaiting =
  (address: Address, expected: { readonly reason: string; readonly token: string }, exit: string, at: number) =>
  async (tx: Transaction, news: News) => {
    const run = await lockRun(tx, address.runId)
    const where = run && { runNo: run.no, round: address.round ?? 0, name: address.name }
    const wait = where && (await tx.wait.findUnique({ where: { runNo_round_name: where } }))
    if (wait?.state === "done") return "Existing"
    const isWaiting =
      wait?.state === "open" && wait.reason === expected.reason && detailOf(wait).token === expected.token
    if (!isWaiting || isOverdue(wait, at)) return "NotWaiting"
    await completeWaits(tx, "id", [wait.id], { at, exit }, news)
    return "Completed"
  }

/** The question of this wait, or why it takes no more commands. */
export const openQuestion = async (tx: Transaction, waitId: number, at: number) => {
  await lockRuns(tx, "id", [waitId])
  const wait = await tx.wait.findUnique({ where: { id: waitId } })
  const question = wait && detailOf(wait).question
  if (!question) return "task_not_found"
  if (wait.state !== "open") return "task_closed"
  if (isOverdue(wait, at)) return "task_overdue"
  const { id } = await tx.run.findUniqueOrThrow({ where: { no: wait.runNo }, select: { id: true } })
  return { wait, question, runId: id }
}

/** A longer answer is kept with its task alone. */
const longestAudited = 2_000

export const answer = (waitId: number, exit: string, stamp: Stamp) => async (tx: Transaction, news: News) => {
  const found = await openQuestion(tx, waitId, stamp.at)
  if (typeof found === "string") return found
  const { name, attempt } = found.question
  await completeWaits(tx, "id", [waitId], { at: stamp.at, exit, by: stamp.actor }, news)
  const given = exit.length <= longestAudited && { answer: (JSON.parse(exit) as { value: Json }).value }
  await audit(tx, stamp, "answer", found.runId, { task: waitId, name, attempt, ...given })
  return undefined
}
