import { createContext } from "react"

export interface GraphActions {
  readonly selected: string | null
  readonly notes: ReadonlyMap<string, string>
  readonly names: ReadonlyMap<string, string> | undefined
  readonly select: (nodeId: string) => void
  readonly toggle: (groupId: string) => void
}

/** Lets a node act without being rebuilt for every new handler. */
export const GraphActions = createContext<GraphActions>(undefined!)
