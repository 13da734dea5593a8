import { useRouter } from "next/navigation"
import { useEffect, useEffectEvent, useRef } from "react"
import { usePlaces } from "../shell/places.ts"
import { isInRow, moveRow, toggleRow } from "./rows.ts"

export type Overlay = "palette" | "keys"

const chordMs = 1500
const overlays = "[role=dialog], [role=menu]"
const fields = "input:not([type=checkbox], [type=radio]), textarea, select, [contenteditable]"

const isWithin = ({ target }: KeyboardEvent, selector: string) =>
  target instanceof Element && target.closest(selector) !== null

/** Listens for the console's keys. A plain key does nothing in a field, a menu or a dialog. */
export const useShortcuts = (open: (overlay: Overlay) => void) => {
  const router = useRouter()
  const places = usePlaces()
  const goAt = useRef(-Infinity)

  const search = () => {
    const field = document.querySelector<HTMLInputElement>("main [type=search]")
    if (!field) return open("palette")
    field.focus()
    field.select()
  }

  const actionOf = (event: KeyboardEvent): (() => unknown) | undefined => {
    const { key, timeStamp } = event
    if (event.defaultPrevented || isWithin(event, overlays)) return undefined
    if (event.metaKey || event.ctrlKey) return key === "k" ? () => open("palette") : undefined
    if (event.altKey || isWithin(event, fields)) return undefined
    const place = timeStamp - goAt.current < chordMs && places.find((candidate) => candidate.key === key)
    goAt.current = key === "g" ? timeStamp : -Infinity
    if (place) return () => router.push(place.href)
    if (key === "j" || (key === "ArrowDown" && isInRow())) return () => moveRow(1)
    if (key === "k" || (key === "ArrowUp" && isInRow())) return () => moveRow(-1)
    if (key === "x") return toggleRow
    if (key === "/") return search
    return key === "?" ? () => open("keys") : undefined
  }

  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const action = actionOf(event)
    if (!action) return
    event.preventDefault()
    action()
  })

  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKeyDown(event)
    window.addEventListener("keydown", listener)
    return () => window.removeEventListener("keydown", listener)
  }, [])
}
