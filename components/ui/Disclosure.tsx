import { ChevronRight } from "lucide-react"
import type { ReactNode } from "react"

/** Keeps codes and other fine print one click away. */
export function Disclosure({ label, children }: { label: string; children: ReactNode }) {
  return (
    <details className="group/disclosure">
      <summary className="flex min-h-6 w-fit list-none items-center gap-1 text-xs font-medium text-muted hover:text-ink">
        <ChevronRight className="size-3.5 group-open/disclosure:rotate-90" />
        {label}
      </summary>
      <div className="space-y-2 pt-2">{children}</div>
    </details>
  )
}
