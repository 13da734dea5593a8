import { type ReactNode, useId } from "react"

/** At one width the box never shrinks, so that the buttons under it stay where a finger is heading. */
const keepHeight = (box: HTMLDivElement | null) => {
  if (!box) return undefined
  let width = box.offsetWidth
  const observer = new ResizeObserver(() =>
    requestAnimationFrame(() => {
      box.style.minHeight = box.offsetWidth === width ? `${box.offsetHeight}px` : ""
      width = box.offsetWidth
    })
  )
  observer.observe(box)
  return () => observer.disconnect()
}

export function WhatHappensNext({ children }: { children: ReactNode }) {
  const id = useId()
  return (
    <section aria-labelledby={id} className="space-y-2 rounded-lg border bg-canvas px-3.5 py-3 wrap-anywhere">
      <h2 id={id} className="font-semibold">
        What happens next
      </h2>
      <div ref={keepHeight} aria-live="polite" className="space-y-1">
        {children}
      </div>
    </section>
  )
}
