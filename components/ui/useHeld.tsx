import { type PointerEvent, useRef, useState } from "react"

/** How long a hold outlasts the last sign of aiming. A finger is lifted between taps, and a mouse may be forgotten. */
const lingerMs = { finger: 8_000, mouse: 60_000 }

type Holder = keyof typeof lingerMs

function HeldNote({ by, onRelease }: { by: Holder; onRelease: () => void }) {
  const pill =
    "fixed left-1/2 z-20 w-max max-w-[90vw] -translate-x-1/2 rounded-full border border-line-strong bg-surface shadow-xl"
  return by === "mouse" ? (
    <p className={`${pill} pointer-events-none top-3 px-3 py-1 text-xs`}>
      The list has changed. Move the pointer off it to catch up.
    </p>
  ) : (
    <button type="button" className={`${pill} top-2 px-4 py-2`} onClick={onRelease}>
      The list has changed. <span className="font-medium text-accent">Catch up</span>
    </button>
  )
}

/**
 * Keeps what is listed as it was while a mouse or a finger is at the element with the `handlers`, so that a click
 * lands on the row that it was aimed at. Draw the `note` when `held` has fallen behind.
 * `listKey` names the list that the person asked for, and `isLoaded` says whether `live` is that list yet.
 */
export const useHeld = <A,>(live: A, listKey: string, isLoaded: boolean) => {
  const [hold, setHold] = useState<{ value: A; listKey: string; by: Holder }>()
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined)
  if (hold && hold.listKey !== listKey) setHold(undefined)

  const release = () => setHold(undefined)
  const keep = (by: Holder) => {
    if (!hold && isLoaded) setHold({ value: live, listKey, by })
    clearTimeout(timer.current)
    timer.current = setTimeout(release, lingerMs[by])
  }
  const touched = () => keep("finger")
  return {
    held: hold ? hold.value : live,
    note: hold && <HeldNote by={hold.by} onRelease={release} />,
    handlers: {
      // Not on entering, which also happens when a list appears under a pointer at rest.
      onPointerMove: ({ pointerType }: PointerEvent) => pointerType !== "touch" && keep("mouse"),
      onPointerLeave: ({ pointerType }: PointerEvent) => pointerType !== "touch" && release(),
      // Pointer events stop as soon as a touch begins to scroll.
      onTouchStart: touched,
      onTouchMove: touched
    }
  }
}
