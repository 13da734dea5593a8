import { parseAsString, useQueryStates } from "nuqs"
import type { AuditFilter } from "../../lib/api/client.ts"
import { useSettled } from "../ui/useSettled.ts"

const text = parseAsString.withDefault("")
const parsers = { actor: text, action: text, run: text, from: text, to: text, cursor: parseAsString }

/** The start of a day on the reader's calendar, or of one some days later. */
const startOf = (day: string, later = 0) => {
  const date = new Date(`${day}T00:00`)
  const at = date.setDate(date.getDate() + later)
  return Number.isNaN(at) ? undefined : at
}

/** The audit log's filters and page, which live in the address. Both days are included. */
export const useAuditFilter = () => {
  const [asked, change] = useQueryStates(parsers)
  const filter: AuditFilter = {
    actor: useSettled(asked.actor.trim() || undefined),
    action: asked.action || undefined,
    run: useSettled(asked.run || undefined),
    from: startOf(asked.from),
    to: startOf(asked.to, 1)
  }
  return { asked, change, filter }
}
