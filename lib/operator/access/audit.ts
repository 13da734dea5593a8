/** The record of what people did, newest first. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Stream from "effect/Stream"
import type { Principal } from "../../auth/Principal.ts"
import type { Json } from "../../store/entries.ts"
import { type AuditFilter, type AuditRow, findAudit } from "../../store/queries/audit.ts"
import { yieldToEventLoop } from "../../store/queries/query.ts"
import { hidePasswords, textsIn } from "../../store/secrets/passwords.ts"
import { authorise } from "./permissions.ts"
import { cursorAt, type PageRequest, readPage } from "../paging.ts"
import { present } from "../present.ts"
import { readJson } from "../values/stored.ts"
import { whileAllowed } from "./whileAllowed.ts"

const exportPage = 500

/** An answer from 0.1.0 is `withheld` if its question is gone, since any of its fields may be a password. */
const showDetail = (detail: Json | undefined): Json | undefined => {
  if (!Predicate.hasProperty(detail, "withheld")) return detail
  const { withheld: _, answer = null, ...rest } = detail as Readonly<Record<string, Json>>
  return { ...rest, answer: hidePasswords(answer, textsIn(answer)) }
}

const show = (row: AuditRow) => present({ ...row, id: String(row.id), detail: showDetail(readJson(row.detail)) })

export type AuditEntry = ReturnType<typeof show>

export const listAudit = Effect.fnUntraced(function* (principal: Principal, request: AuditFilter & PageRequest) {
  yield* authorise(principal, "read the audit log")
  const { limit, from } = yield* readPage(request)
  const rows = yield* findAudit(request, limit + 1, from)
  return { items: rows.slice(0, limit).map(show), nextCursor: cursorAt(rows[limit] && rows[limit - 1]!.id) }
})

/** Every entry that matches, read as fast as the reader takes them. */
export const exportAudit = Effect.fnUntraced(function* (principal: Principal, filter: AuditFilter) {
  yield* authorise(principal, "read the audit log")
  const entries = Stream.paginate(undefined, (before: number | undefined) =>
    Effect.map(
      Effect.andThen(Effect.promise(yieldToEventLoop), findAudit(filter, exportPage, before)),
      (rows) => [rows.map(show), Option.fromUndefinedOr(rows[exportPage - 1]?.id)] as const
    )
  )
  return yield* whileAllowed(principal, "read the audit log", entries)
})
