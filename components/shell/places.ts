import { Activity, Inbox, LayoutDashboard, type LucideIcon, Workflow } from "lucide-react"
import { urls } from "../urls.ts"

export interface Place {
  readonly href: string
  readonly label: string
  readonly icon: LucideIcon
  /** The key that leads there after `g`. */
  readonly key: string
}

const places: ReadonlyArray<Place> = [
  { href: urls.home(), label: "Overview", icon: LayoutDashboard, key: "o" },
  { href: urls.runs(), label: "Runs", icon: Activity, key: "r" },
  { href: urls.inbox(), label: "Inbox", icon: Inbox, key: "i" },
  { href: urls.flows(), label: "Flows", icon: Workflow, key: "f" }
]

/** The pages that the navigation, the palette and the go-to keys offer. */
export const usePlaces = (): ReadonlyArray<Place> => places
