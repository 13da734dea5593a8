/** The record of what people did. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as HttpApiSchema from "effect/http-api/HttpApiSchema"
import * as Schema from "effect/Schema"
import { downloadPath, NextCursor, OptionalText, pageQuery, problems, Time } from "./common.ts"

/** Every action that is recorded. */
export const auditActions = [
  "answer",
  "reassign",
  "start",
  "resume",
  "auto_resume",
  "cancel",
  "quarantine",
  "signal",
  "decide",
  "decide_repeat",
  "resolve_rollbacks",
  "skip_undo",
  "retry_now",
  "wake_now",
  "adopt",
  "retry_from",
  "start_retry",
  "free_id",
  "release_items",
  "drop_items",
  "stop_bulk",
  "retry_delivery",
  "invite",
  "renew_link",
  "accept_invitation",
  "set_role",
  "remove_person",
  "set_password",
  "change_password",
  "admin_link",
  "create_group",
  "change_members",
  "remove_group",
  "create_token",
  "revoke_token",
  "withdraw_again"
] as const

/** Who did what, when and why. */
export const AuditEntry = Schema.Struct({
  id: Schema.String,
  at: Time,
  actor: Schema.String,
  action: Schema.String,
  runId: OptionalText,
  reason: OptionalText,
  detail: Schema.optionalKey(Schema.Json)
}).annotate({ identifier: "AuditEntry" })
export type AuditEntry = typeof AuditEntry.Type

/** `actor` matches part of a name. `from` is inclusive, and `to` is not. */
export const AuditFilter = Schema.Struct({
  actor: Schema.optionalKey(Schema.String.check(Schema.isMaxLength(1_024))),
  action: OptionalText,
  run: OptionalText,
  from: Schema.optionalKey(Time),
  to: Schema.optionalKey(Time)
})
export type AuditFilter = typeof AuditFilter.Type

/** Asks for one page of the log. */
export const AuditQuery = Schema.Struct({ ...AuditFilter.fields, ...pageQuery })
export type AuditQuery = typeof AuditQuery.Type

/** One page of the log, newest first. */
export const AuditPage = Schema.Struct({ items: Schema.Array(AuditEntry), nextCursor: NextCursor })
export type AuditPage = typeof AuditPage.Type

const ExportQuery = Schema.Struct({ ...AuditFilter.fields, format: Schema.Literals(["json", "csv"]) })
const exportRoute = "/api/v1/audit/export"

/** The address that downloads every entry that matches, for a link. */
export const auditExportPath = (query: typeof ExportQuery.Type): string => downloadPath(exportRoute, query)

/** The routes about the audit log. */
export const audit = HttpApiGroup.make("audit").add(
  HttpApiEndpoint.get("list", "/api/v1/audit", { query: AuditQuery, success: AuditPage, error: problems() }),
  HttpApiEndpoint.get("export", exportRoute, {
    query: ExportQuery,
    success: [Schema.Array(AuditEntry), Schema.String.pipe(HttpApiSchema.asText({ contentType: "text/csv" }))],
    error: problems()
  })
)
