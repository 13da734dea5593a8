import { useReactFlow } from "@xyflow/react"
import type { FocusEvent } from "react"

/** A focus handler that brings a node into view when the keyboard reaches it. */
export const usePanOnFocus = () => {
  const view = useReactFlow()
  return ({ currentTarget }: FocusEvent<HTMLElement>) => {
    if (!currentTarget.matches(":focus-visible")) return
    const box = currentTarget.getBoundingClientRect()
    const pane = currentTarget.closest(".react-flow")!.getBoundingClientRect()
    if (box.left >= pane.left && box.right <= pane.right && box.top >= pane.top && box.bottom <= pane.bottom) return
    const { x, y } = view.screenToFlowPosition({ x: box.x + box.width / 2, y: box.y + box.height / 2 })
    void view.setCenter(x, y, { zoom: view.getZoom() })
  }
}
