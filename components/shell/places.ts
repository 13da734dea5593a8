import { Activity, Bell, Inbox, KeyRound, LayoutDashboard, type LucideIcon } from "lucide-react"
import { ScrollText, Server, Users, Workflow } from "lucide-react"
import { type Permission, useMay } from "../data/useMay.ts"
import { urls } from "../urls.ts"

export interface Place {
  readonly href: string
  readonly label: string
  readonly icon: LucideIcon
  /** The key that leads there after `g`. */
  readonly key: string
  readonly needs?: Permission
}

const places: ReadonlyArray<Place> = [
  { href: urls.home(), label: "Overview", icon: LayoutDashboard, key: "o", needs: "readRuns" },
  { href: urls.runs(), label: "Runs", icon: Activity, key: "r", needs: "readRuns" },
  { href: urls.inbox(), label: "Inbox", icon: Inbox, key: "i" },
  { href: urls.flows(), label: "Flows", icon: Workflow, key: "f", needs: "readRuns" },
  { href: urls.workers(), label: "Workers", icon: Server, key: "w", needs: "readRuns" },
  { href: urls.audit(), label: "Audit log", icon: ScrollText, key: "a", needs: "operate" },
  { href: urls.notifications(), label: "Notifications", icon: Bell, key: "n", needs: "operate" },
  { href: urls.people(), label: "People", icon: Users, key: "p", needs: "administer" },
  { href: urls.tokens(), label: "API tokens", icon: KeyRound, key: "t", needs: "administer" }
]

/** What someone must be allowed in order to open this path. */
export const neededFor = (pathname: string): Permission | undefined => {
  const [startPath] = urls.start("").split("?")
  if (pathname === startPath) return "operate"
  return places.find(({ href }) => pathname === href || pathname.startsWith(`${href}/`))?.needs
}

/** The pages that the navigation, the palette and the go-to keys offer. */
export const usePlaces = (): ReadonlyArray<Place> => {
  const may = useMay()
  return places.filter(({ needs }) => needs === undefined || may[needs])
}
