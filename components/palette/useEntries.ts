import { useQuery } from "@tanstack/react-query"
import { Activity, Bookmark, Keyboard, type LucideIcon, Play, Search, UserRound } from "lucide-react"
import { useRouter } from "next/navigation"
import { queries } from "../data/queries.ts"
import { useMay } from "../data/useMay.ts"
import { runLooks } from "../runs/status.ts"
import { usePlaces } from "../shell/places.ts"
import { applyTheme, themes } from "../shell/theme.ts"
import { useSettled } from "../ui/useSettled.ts"
import { urls } from "../urls.ts"

export interface Entry {
  readonly id: string
  readonly label: string
  readonly icon: LucideIcon
  readonly hint?: string
  readonly run: () => void
}

const mostInGroup = 8

/** What the palette offers for this text, by group. */
export const useEntries = (text: string, onShowKeys: () => void) => {
  const router = useRouter()
  const places = usePlaces()
  const may = useMay()
  const q = text.trim()
  const settled = useSettled(q)
  const searches = may.readRuns && q !== ""
  const flows = useQuery({ ...queries.flows(), enabled: may.readRuns }).data?.items ?? []
  const views = useQuery({ ...queries.views(), enabled: may.readRuns }).data?.items ?? []
  const found = useQuery({ ...queries.runs({ q: settled, limit: 6 }), enabled: searches && settled !== "" })
  // Enter must never open a run that was found for earlier text.
  const isCurrent = settled === q && !found.isPlaceholderData && !found.isPending
  const runs = (searches && isCurrent && found.data?.items) || []

  const link = (label: string, icon: LucideIcon, href: string, hint?: string): Entry => ({
    id: href,
    label,
    icon,
    hint,
    run: () => router.push(href)
  })
  const words = q.toLowerCase().split(/\s+/)
  const matching = (entries: ReadonlyArray<Entry>) =>
    entries.filter(({ label }) => words.every((word) => label.toLowerCase().includes(word))).slice(0, mostInGroup)

  const groups: Record<string, ReadonlyArray<Entry>> = {
    Pages: matching([
      ...places.map(({ label, icon, href, key }) => link(label, icon, href, `g ${key}`)),
      link("Your account", UserRound, urls.account())
    ]),
    "Saved views": matching(
      views.map(({ id, name, query }) => ({ ...link(name, Bookmark, urls.savedView(query)), id }))
    ),
    Flows: matching(
      flows.flatMap(({ name }) => [
        link(`Runs of ${name}`, Activity, urls.runs({ flow: name })),
        ...(may.operate ? [link(`Start ${name}`, Play, urls.start(name))] : [])
      ])
    ),
    Settings: matching([
      ...themes.map(({ value, icon }) => ({
        id: value,
        label: `Use the ${value} theme`,
        icon,
        run: () => applyTheme(value)
      })),
      { id: "keys", label: "Show keyboard shortcuts", icon: Keyboard, hint: "?", run: onShowKeys }
    ]),
    Runs: [
      ...runs.map(({ id, key, flow, status }) =>
        link(key ?? id, runLooks[status].icon, urls.run(id), `${flow} · ${runLooks[status].label}`)
      ),
      ...(searches ? [link(`Search all runs for “${q}”`, Search, urls.runs({ q }))] : [])
    ]
  }
  return {
    groups: Object.entries(groups).filter(([, entries]) => entries.length > 0),
    isSearching: searches && !isCurrent,
    error: searches ? found.error : null
  }
}
