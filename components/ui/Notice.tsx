import { clsx } from "clsx"
import type { LucideIcon } from "lucide-react"
import type { ReactNode } from "react"
import { type Tone, toneBorder, toneFill, toneText } from "./tone.ts"

interface Props {
  tone: Tone
  icon: LucideIcon
  title: string
  action?: ReactNode
  role?: "alert"
  children?: ReactNode
}

export function Notice({ tone, icon: Icon, title, action, role, children }: Props) {
  return (
    <div
      role={role}
      className={clsx(
        "flex flex-wrap items-center gap-x-4 gap-y-2 rounded-lg border px-4 py-3",
        toneFill[tone],
        toneBorder[tone]
      )}
    >
      <div className="flex min-w-0 flex-1 basis-60 gap-2.5">
        <Icon className={clsx("mt-0.5 size-4 shrink-0", toneText[tone])} />
        <div className="min-w-0 flex-1 space-y-1 wrap-anywhere">
          <p className="font-semibold">{title}</p>
          {children}
        </div>
      </div>
      {action && <div className="ml-6.5">{action}</div>}
    </div>
  )
}
