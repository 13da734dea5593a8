import { type ReactNode, useId } from "react"

/** A box that never shrinks, so that the buttons under it stay where a finger is heading. */
const keepHeight = (box: HTMLElement) => {
  const observer = new ResizeObserver(() => {
    const height = `${box.offsetHeight}px`
    requestAnimationFrame(() => (box.style.minHeight = height))
  })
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
