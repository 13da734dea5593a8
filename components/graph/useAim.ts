import { useReactFlow, type Viewport } from "@xyflow/react"
import { type RefObject, useEffectEvent, useLayoutEffect, useRef, useState } from "react"
import type { Layout } from "./layout.ts"
import type { Aim } from "./useUnfolding.ts"
import { cardOf, contains, currentOf, openingViewport, readableZoom, seenThrough } from "./viewport.ts"

/** Moves the view for each new aim, and never for an update. It gives the view to open with, once that is known. */
export const useAim = (aim: Aim, layout: Layout, box: RefObject<HTMLElement | null>) => {
  const view = useReactFlow()
  const [opening, setOpening] = useState<Viewport>()
  const before = useRef(layout)
  const follow = useEffectEvent(({ node }: Aim) => {
    // When something was folded or unfolded, the old view says nothing of the new drawing.
    const refit = before.current.width !== layout.width || before.current.height !== layout.height
    before.current = layout
    const size = box.current!.getBoundingClientRect()
    const target = cardOf(layout, node)
    const fitted = openingViewport(layout, target ?? currentOf(layout), size)
    if (!opening) return setOpening(fitted)
    const now = view.getViewport()
    const isLegible = now.zoom >= readableZoom * 0.75
    if (refit || (target && !(isLegible && contains(seenThrough(now, size), target)))) void view.setViewport(fitted)
  })
  // oxlint-disable-next-line react/set-state-in-effect -- The opening view depends on the measured box.
  useLayoutEffect(() => follow(aim), [aim])
  return opening
}
