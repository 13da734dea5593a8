/** Reads the record of what people did. */
import type { Audit } from "../generated/sqlite/client.ts"
import { empty, holdsInAnyCase, integer, selectRows, sql } from "../sql/index.ts"
import { query } from "./query.ts"

export type { Audit as AuditRow }

export interface AuditFilter {
  readonly actor?: string | undefined
  readonly action?: string | undefined
  readonly run?: string | undefined
  readonly from?: number | undefined
  readonly to?: number | undefined
}

/** Up to `limit` entries older than the one numbered `before`, newest first. */
export const findAudit = ({ actor, action, run, from, to }: AuditFilter, limit: number, before: number | undefined) =>
  query((client) =>
    selectRows<Audit>(
      client,
      ["id", "at", "actor", "action", "runId", "reason", "detail"],
      sql`SELECT * FROM "Audit" WHERE id < ${integer(before ?? 2 ** 53)}
        ${actor ? sql`AND ${holdsInAnyCase(sql`actor`, actor.trim())}` : empty}
        ${action ? sql`AND action = ${action}` : empty}
        ${run ? sql`AND "runId" = ${run}` : empty}
        ${from === undefined ? empty : sql`AND "at" >= ${from}`}
        ${to === undefined ? empty : sql`AND "at" < ${to}`}
        ORDER BY id DESC LIMIT ${integer(limit)}`
    )
  )
