import { useState } from "react"

type Chosen = ReadonlySet<string> | "matching"

const none: Chosen = new Set()

/** Runs chosen by id, so that updates and paging keep them, or all that match. Another filter starts afresh. */
export const useSelection = (filterKey: string, onPage: ReadonlyArray<string>) => {
  const [chosen, setChosen] = useState<Chosen>(none)
  const [anchor, setAnchor] = useState<string>()
  const [madeUnder, setMadeUnder] = useState(filterKey)
  if (madeUnder !== filterKey) {
    setMadeUnder(filterKey)
    setChosen(none)
  }

  const has = (id: string) => chosen === "matching" || chosen.has(id)
  const set = (ids: ReadonlyArray<string>, isChosen: boolean) => {
    const before = [...(chosen === "matching" ? onPage : chosen)]
    setChosen(new Set(isChosen ? [...before, ...ids] : before.filter((id) => !ids.includes(id))))
  }
  const isWholePage = onPage.length > 0 && onPage.every(has)

  return {
    chosen,
    has,
    isEmpty: chosen !== "matching" && chosen.size === 0,
    isWholePage,
    isPartOfPage: !isWholePage && onPage.some(has),
    offPage: chosen === "matching" ? 0 : chosen.size - onPage.filter(has).length,
    /** With `asRange`, the rows since the one that was toggled last follow this one. */
    toggle: (id: string, asRange: boolean) => {
      const here = onPage.indexOf(id)
      const there = asRange && anchor !== undefined && onPage.includes(anchor) ? onPage.indexOf(anchor) : here
      set(onPage.slice(Math.min(here, there), Math.max(here, there) + 1), !has(id))
      setAnchor(id)
    },
    togglePage: () => set(onPage, !isWholePage),
    chooseMatching: () => setChosen("matching"),
    clear: () => setChosen(none)
  }
}

export type Selection = ReturnType<typeof useSelection>
