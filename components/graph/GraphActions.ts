import { createContext } from "react"

export interface GraphActions {
  readonly selected: string | null
  readonly select: (nodeId: string) => void
  readonly open: (groupId: string) => void
}

/** Lets a node act without being rebuilt for every new handler. */
export const GraphActions = createContext<GraphActions>(undefined!)
