import { parseAsIndex, parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs"
import { useCallback } from "react"
import type { Run } from "../../lib/api/client.ts"
import { itemsAround } from "../../lib/plan/stepNames.ts"

const views = ["graph", "timeline", "history"] as const
export type View = (typeof views)[number]

const parsers = { node: parseAsString, round: parseAsIndex, view: parseAsStringLiteral(views).withDefault("graph") }

/** The round that a run's open waits and troubled steps are in: its latest, or the one that it is undoing. */
export const activeRound = (run: Run): number => run.undoing?.current?.round ?? run.rounds - 1

/**
 * The view, round and node on show, which live in the address. With no round named, the page follows the latest.
 * A node always names its round, so that it stays selected, and a link to it stays right, when the run moves on.
 */
export const useRunFocus = (run: Run) => {
  const [focus, setFocus] = useQueryStates(parsers)
  const latest = run.rounds - 1
  const round = Math.max(0, Math.min(focus.round ?? activeRound(run), latest))
  const unlessLatest = (shown: number) => (shown === activeRound(run) ? null : shown)
  return {
    ...focus,
    round,
    /** The address of the innermost item of a loop that the node is in. */
    item: itemsAround(focus.node ?? undefined).at(-1)?.address,
    showView: (view: View) => void setFocus({ view }),
    showNode: useCallback((node: string, at = round) => void setFocus({ node, round: at }), [round, setFocus]),
    showInGraph: (node: string, at: number) => void setFocus({ node, round: at, view: "graph" }),
    closeNode: () => void setFocus({ node: null, round: unlessLatest(round) }),
    showRound: (next: number) => void setFocus({ node: null, round: unlessLatest(next) })
  }
}
