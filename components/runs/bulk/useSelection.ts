import { useState } from "react"

interface Ticks {
  /** Whether it began as all that match, in which case `ids` are those left out. */
  readonly isMatching: boolean
  readonly ids: ReadonlySet<string>
}

const none: Ticks = { isMatching: false, ids: new Set() }

/** Runs chosen by id, so that updates and paging keep them, or all that match but some. Another filter starts afresh. */
export const useSelection = (filterKey: string, onPage: ReadonlyArray<string>) => {
  const [{ isMatching, ids }, setTicks] = useState(none)
  const [anchor, setAnchor] = useState<string>()
  const [madeUnder, setMadeUnder] = useState(filterKey)
  if (madeUnder !== filterKey) {
    setMadeUnder(filterKey)
    setTicks(none)
  }

  const has = (id: string) => ids.has(id) !== isMatching
  const set = (rows: ReadonlyArray<string>, isChosen: boolean) => {
    const listed = isChosen === isMatching ? [...ids].filter((id) => !rows.includes(id)) : [...ids, ...rows]
    setTicks({ isMatching, ids: new Set(listed) })
  }
  const isWholePage = onPage.length > 0 && onPage.every(has)
  const clear = () => setTicks(none)

  return {
    chosen: isMatching ? ("matching" as const) : ids,
    /** The runs unticked since all that match were chosen. */
    except: isMatching && ids.size > 0 ? [...ids] : undefined,
    has,
    isEmpty: !isMatching && ids.size === 0,
    isWholePage,
    isPartOfPage: !isWholePage && onPage.some(has),
    offPage: isMatching ? 0 : ids.size - onPage.filter(has).length,
    /** With `asRange`, the rows since the one that was toggled last follow this one. */
    toggle: (id: string, asRange: boolean) => {
      const here = onPage.indexOf(id)
      const there = asRange && anchor !== undefined && onPage.includes(anchor) ? onPage.indexOf(anchor) : here
      set(onPage.slice(Math.min(here, there), Math.max(here, there) + 1), !has(id))
      setAnchor(id)
    },
    // Emptying the top box reads as "none", and must not leave every other page chosen out of sight.
    togglePage: () => (isMatching && isWholePage ? clear() : set(onPage, !isWholePage)),
    chooseMatching: () => setTicks({ isMatching: true, ids: new Set() }),
    clear
  }
}

export type Selection = ReturnType<typeof useSelection>
