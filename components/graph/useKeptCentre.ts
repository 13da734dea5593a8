import { useReactFlow } from "@xyflow/react"
import { type RefObject, useEffect } from "react"

/** Keeps the middle of the view in the middle as the box changes width, such as when a phone is turned. */
export const useKeptCentre = (box: RefObject<HTMLElement | null>) => {
  const view = useReactFlow()
  useEffect(() => {
    const element = box.current!
    let width = element.clientWidth
    const observer = new ResizeObserver(() => {
      const shift = (element.clientWidth - width) / 2
      width = element.clientWidth
      const now = view.getViewport()
      if (shift !== 0) void view.setViewport({ ...now, x: now.x + shift })
    })
    observer.observe(element)
    return () => observer.disconnect()
  }, [box, view])
}
