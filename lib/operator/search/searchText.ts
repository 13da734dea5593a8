/** The text in which a search looks for a run. It comes from the masked payload, so it holds no secret. */
import type { Json } from "../../store/entries.ts"
import { foldText, padding } from "../../store/listing/text.ts"
import { redacted } from "../../store/secrets/passwords.ts"
import { showInput, type StoredValue } from "../values/values.ts"

const mostCharacters = 64 * 1024

export const searchText = (run: { id: string; key: string | null }, payload: StoredValue | undefined): string => {
  const parts = [run.id, run.key === redacted ? "" : (run.key ?? "")]
  const shown = showInput(payload)
  // Level by level, so that one huge value cannot use up the room before the fields beside it.
  const values: Array<Json> = "value" in shown ? [shown.value] : []
  const long: Array<string> = []
  let room = mostCharacters
  for (const value of values) {
    if (room <= 0) break
    if (typeof value === "object") for (const part of Object.values(value ?? {})) values.push(part)
    else if (typeof value === "string" && value.length > 1_024) long.push(value)
    else if (typeof value !== "boolean" && value !== redacted) room -= parts[parts.push(String(value)) - 1]!.length + 1
  }
  for (const value of long) {
    if (room > 0) parts.push(value.slice(0, room))
    room -= value.length
  }
  return foldText(parts.join(" ")) + padding
}
