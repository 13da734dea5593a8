import type { ReactNode } from "react"
import { Badge, type Look } from "./Badge.tsx"

/** An item of a list: its state, a few lines about it, and something at its end. On a phone they stack. */
export function BadgedRow({ look, end, children }: { look: Look; end?: ReactNode; children: ReactNode }) {
  return (
    <li className="flex flex-wrap items-start gap-x-3 gap-y-1.5 px-4 py-3">
      <div className="w-full sm:w-24">
        <Badge {...look} />
      </div>
      <div className="min-w-0 flex-1 basis-56 space-y-0.5 wrap-anywhere">{children}</div>
      {end}
    </li>
  )
}
