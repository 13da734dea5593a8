import { parseAsIndex, parseAsString, useQueryStates } from "nuqs"
import type { Run } from "../../lib/api/client.ts"

const parsers = { node: parseAsString, round: parseAsIndex }

/** The round and node on show, which live in the address. With no round named, the page follows the latest. */
export const useRunFocus = (run: Run) => {
  const [{ node, round }, setFocus] = useQueryStates(parsers)
  const latest = run.rounds - 1
  return {
    node,
    round: Math.max(0, Math.min(round ?? latest, latest)),
    showNode: (id: string | null) => void setFocus({ node: id }),
    /** Shows a node of the latest round, whichever round is on show. */
    showCurrentNode: (id: string) => void setFocus({ node: id, round: null }),
    showRound: (next: number) => void setFocus({ node: null, round: next === latest ? null : next })
  }
}
