/** Moves through a page's list by keyboard. A list takes part by marking the link of each row `data-row`. */
import type { KeyboardEvent } from "react"

const focusedRow = () => document.activeElement?.closest("li:has([data-row])")

export const isInRow = () => Boolean(focusedRow())

export const moveRow = (by: 1 | -1) => {
  const rows = [...document.querySelectorAll<HTMLElement>("main [data-row]")].filter((row) => row.offsetParent)
  const current = focusedRow()
  const at = rows.findIndex((row) => current?.contains(row))
  rows[at === -1 ? 0 : at + by]?.focus()
}

export const toggleRow = () => focusedRow()?.querySelector<HTMLElement>("[type=checkbox]")?.click()

/** For a search field: Enter goes on to what it found. */
export const enterRows = (event: KeyboardEvent) => {
  if (event.key !== "Enter" || event.nativeEvent.isComposing) return
  event.preventDefault()
  moveRow(1)
}
