import { clsx } from "clsx"
import type { ReactNode } from "react"

/** A box that scrolls once it has reached the height that `className` allows. */
export function Scrollable({ className, children }: { className: string; children: ReactNode }) {
  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- The keyboard must be able to scroll it.
    <div tabIndex={0} className={clsx("relative overflow-y-auto", className)}>
      {children}
    </div>
  )
}
