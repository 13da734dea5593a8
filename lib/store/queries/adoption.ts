/** What adopting a plan needs to know, besides the round itself. */
import * as Array from "effect/Array"
import type { Transaction } from "../database/Database.ts"
import { type QuarantineCause, type QuarantineDetail, waitReasons } from "../entries.ts"
import { parseWaitDetail } from "../records.ts"

/** Well within the parameters that one statement may have. */
const mostInList = 500

export interface ChildRun {
  readonly no: number
  readonly flow: string
  readonly payload: string
}

export const findChildRuns = async (client: Pick<Transaction, "run" | "entry">, ids: ReadonlyArray<string>) => {
  const children = new Map<string, ChildRun>()
  for (const some of Array.chunksOf(ids, mostInList)) {
    const runs = await client.run.findMany({ where: { id: { in: some } }, select: { no: true, id: true, flow: true } })
    const openings = await client.entry.findMany({
      where: { runNo: { in: runs.map(({ no }) => no) }, round: 0, seq: 0 },
      select: { runNo: true, input: true }
    })
    const payloads = new Map(openings.map(({ runNo, input }) => [runNo, input!]))
    for (const { id, no, flow } of runs) children.set(id, { no, flow, payload: payloads.get(no)! })
  }
  return children
}

export interface StartedRun {
  readonly no: number
  readonly flow: string
  readonly createdAt: number
}

/** The runs that a round began and does not wait for. */
export const findStartedRuns = (
  client: Pick<Transaction, "run">,
  parentNo: number,
  parentRound: number
): Promise<ReadonlyArray<StartedRun>> =>
  client.run.findMany({
    where: { parentNo, parentRound, attached: false },
    select: { no: true, flow: true, createdAt: true }
  })

/** The latest question of each node. */
export const findQuestionWaits = async (client: Pick<Transaction, "wait">, runNo: number, round: number) => {
  const waits = await client.wait.findMany({
    where: { runNo, round, reason: waitReasons.approval, state: { not: "closed" } },
    select: { id: true, state: true, detail: true },
    orderBy: { id: "asc" }
  })
  const questions = new Map<string | undefined, { readonly waitId: number; readonly isAnswered: boolean }>()
  for (const { id, state, detail } of waits) {
    const { node, question } = parseWaitDetail(detail)
    if (node !== undefined && question) questions.set(node, { waitId: id, isAnswered: state === "done" })
  }
  return questions
}

/** The message of each cause that holds the run. */
export const findHolds = async (client: Pick<Transaction, "quarantine">, runNo: number) => {
  const holds = await client.quarantine.findMany({ where: { runNo } })
  return new Map(holds.map(({ cause, detail }) => [cause, (JSON.parse(detail) as QuarantineDetail).message]))
}

export const heldSince = async (client: Pick<Transaction, "quarantine">, runNo: number, cause: QuarantineCause) =>
  (await client.quarantine.findUnique({ where: { runNo_cause: { runNo, cause } } }))?.at

/** A flow's runs that no process drives, oldest first, but for those that parked on the code that is loaded. */
export const findParkedRuns = (
  client: Pick<Transaction, "run">,
  { flow, after, fittingCode }: { readonly flow: string; readonly after: number; readonly fittingCode: string },
  take: number
) =>
  client.run.findMany({
    where: {
      flow,
      no: { gt: after },
      owner: null,
      cancelRequestedAt: null,
      status: { in: ["quarantined", "suspended"] },
      NOT: { status: "suspended", code: fittingCode }
    },
    orderBy: { no: "asc" },
    take
  })

export type ParkedRun = Awaited<ReturnType<typeof findParkedRuns>>[number]
