import { useSyncExternalStore } from "react"

const never = () => () => {}
const onThisDevice = () => (/Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl")

/** The name of the key that is held to open the palette. */
export const useModifier = () => useSyncExternalStore(never, onThisDevice, () => "Ctrl")
