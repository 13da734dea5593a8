/** Adds notices to the transaction that causes them. While notifications are off, nothing here reads or writes. */
import { createHash } from "node:crypto"
import type { Transaction } from "../database/Database.ts"
import { type QuarantineCause, waitReasons } from "../entries.ts"
import { parseWaitDetail } from "../records.ts"
import { columnList, given, prepared, type Sql } from "../sql/index.ts"
import type { News, PutWait, WaitState } from "../write/changes.ts"
import type { NoticeDetail, NoticeKind } from "./model.ts"

interface Notice {
  readonly kind: NoticeKind
  /** Tells this cause from every other of its kind. */
  readonly identity: ReadonlyArray<string | number>
  readonly runNo: number
  readonly waitId?: number
  readonly detail?: NoticeDetail
  readonly at: number
  readonly dueAt?: number
}

const columns = ["key", "messageId", "kind", "channel", "runNo", "waitId", "detail", "at", "dueAt"]
const quoted = columnList(columns)

const addStatement = prepared`${given(...columns)}
  INSERT INTO "Delivery" (${quoted}, "state") SELECT ${quoted}, 'waiting' FROM given WHERE TRUE ORDER BY place
  ON CONFLICT DO NOTHING`

const add = async (sql: Sql, notices: ReadonlyArray<Notice>, news: News): Promise<void> => {
  const rows = notices.flatMap(({ kind, identity, runNo, waitId, detail, at, dueAt = at }) =>
    (news.outbox?.channels ?? []).map((channel) => {
      const key = JSON.stringify([kind, ...identity, channel])
      return [key, crypto.randomUUID(), kind, channel, runNo, waitId, detail && JSON.stringify(detail), at, dueAt]
    })
  )
  await addStatement.query(sql, rows)
  if (rows.length > 0) news.hasNotices = true
}

interface WrittenWait {
  readonly id: number
  readonly runNo: number
  readonly round: number
  readonly name: string
  readonly state: string
}

const isOpenQuestion = ({ state, reason, detail }: WaitState) =>
  state === "open" && reason === waitReasons.approval && parseWaitDetail(detail).question

/** A question's reminder is written with its opening, and lies in the outbox until it is due. */
export const noteQuestions = (
  sql: Sql,
  written: ReadonlyArray<WrittenWait>,
  changes: ReadonlyArray<PutWait>,
  news: News
): Promise<void> | undefined => {
  if (!news.outbox) return undefined
  const { remindMillis } = news.outbox
  const wanted = new Map(changes.map(({ lease, round, wait }) => [`${lease.runNo}/${round}/${wait.name}`, wait]))
  const waits = written.map((row) => ({ ...wanted.get(`${row.runNo}/${row.round}/${row.name}`)!, ...row }))
  const notices = waits.filter(isOpenQuestion).flatMap(({ id, runNo, openedAt, wakeAt }): Array<Notice> => {
    const at = openedAt!
    const opened: Notice = { kind: "question.opened", identity: [id, at], runNo, waitId: id, at }
    if (wakeAt === null) return [opened]
    const dueAt = wakeAt - Math.min(remindMillis, Math.floor((wakeAt - at) / 2))
    return [opened, { ...opened, kind: "question.deadline_near", dueAt }]
  })
  return add(sql, notices, news)
}

/** Call it in the writer's command that gives an open question to `assignees`. */
export const noteReassignment = (
  sql: Sql,
  { id, runNo }: { readonly id: number; readonly runNo: number },
  assignees: ReadonlyArray<string>,
  at: number,
  news: News
): Promise<void> => {
  // PostgreSQL bounds the size of an indexed value.
  const identity = [id, at, createHash("sha256").update(JSON.stringify(assignees)).digest("hex")]
  return add(sql, [{ kind: "question.reassigned", identity, runNo, waitId: id, detail: { assignees }, at }], news)
}

export const noteFailures = (
  sql: Sql,
  ended: ReadonlyArray<{ readonly no: number; readonly status: string; readonly entry: { readonly at: number } }>,
  news: News
): Promise<void> | undefined => {
  if (!news.outbox) return undefined
  const notices = ended
    .filter(({ status }) => status === "failed")
    .map(({ no, entry }): Notice => ({ kind: "run.failed", identity: [no], runNo: no, at: entry.at }))
  return add(sql, notices, news)
}

export const noteOwedRollbacks = (
  sql: Sql,
  ended: ReadonlyArray<{ readonly no: number; readonly entry: { readonly at: number } }>,
  news: News
): Promise<void> =>
  add(
    sql,
    ended.map(({ no, entry }) => ({ kind: "run.rollback_owed", identity: [no], runNo: no, at: entry.at })),
    news
  )

/** Call it before the cause is stored, since no notice is sent for a cause that the run has already. */
export const noteQuarantine = async (
  tx: Transaction,
  runNo: number,
  detail: NoticeDetail & { readonly cause: QuarantineCause },
  at: number,
  news: News
): Promise<void> => {
  if (!news.outbox || (await tx.quarantine.count({ where: { runNo, cause: detail.cause } }))) return
  await add(tx, [{ kind: "run.quarantined", identity: [runNo, crypto.randomUUID()], runNo, detail, at }], news)
}
