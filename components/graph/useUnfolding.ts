import { useCallback, useState } from "react"
import type { GraphNode } from "../../lib/api/client.ts"
import { ancestorsOf, isPlumbing } from "./tree.ts"

/** Asks the view to show a node. Each request is a new object, and only a new one moves the view. */
export interface Aim {
  readonly node: string | null
}

interface Unfolding {
  readonly opened: ReadonlySet<string>
  readonly everything: boolean
  readonly aim: Aim
}

const folded: Unfolding = { opened: new Set(), everything: false, aim: { node: null } }

const revealing = (before: Unfolding, plan: ReadonlyArray<GraphNode>, node: string | null): Unfolding => {
  if (node === null) return before
  const everything = before.everything || isPlumbing(plan, node)
  const opened = new Set([...before.opened, ...ancestorsOf(plan, node)])
  return {
    opened: opened.size === before.opened.size ? before.opened : opened,
    everything,
    aim: { node }
  }
}

/** How much of a plan is unfolded. Selecting a node unfolds whatever hides it. */
export const useUnfolding = (plan: ReadonlyArray<GraphNode>, selected: string | null) => {
  const [state, setState] = useState(() => revealing(folded, plan, selected))
  const [revealed, setRevealed] = useState(selected)
  if (revealed !== selected) {
    setRevealed(selected)
    setState(revealing(state, plan, selected))
  }
  const toggle = useCallback((group: string) => {
    setState((before) => {
      const opened = new Set(before.opened)
      if (!opened.delete(group)) opened.add(group)
      return { ...before, opened, aim: { node: group } }
    })
  }, [])
  return {
    ...state,
    toggle,
    reveal: (node: string) => setState(revealing(state, plan, node)),
    showEverything: (everything: boolean) => setState({ ...state, everything, aim: { node: selected } })
  }
}
