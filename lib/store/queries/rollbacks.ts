/** Reads what people have said about a run's missed rollbacks. */
import { query } from "./query.ts"

/** Who recorded that they are dealt with, when, and with what note. */
export const findResolution = (runId: string) =>
  query((client) => client.audit.findFirst({ where: { runId, action: "resolve_rollbacks" }, orderBy: { id: "desc" } }))
