import { parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs"
import { RunStatus } from "../../lib/api/client.ts"

const parsers = {
  status: parseAsStringLiteral(RunStatus.literals),
  flow: parseAsString,
  q: parseAsString,
  cursor: parseAsString
}

/** The run list's filters and page, which live in the address. */
export const useRunFilter = () => useQueryStates(parsers)
