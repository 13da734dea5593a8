import { clsx } from "clsx"
import type { LucideIcon } from "lucide-react"
import { type Tone, toneFill, toneText } from "./tone.ts"

/** How a state is told: by word, icon and colour together. */
export interface Look {
  readonly label: string
  readonly icon: LucideIcon
  readonly tone: Tone
  readonly spins?: boolean
}

export function Badge({ label, icon: Icon, tone, spins }: Look) {
  return (
    <span
      className={clsx(
        "inline-flex h-5.5 shrink-0 items-center gap-1 rounded-full pr-2 pl-1.5 text-xs font-medium whitespace-nowrap",
        toneFill[tone],
        toneText[tone]
      )}
    >
      <Icon className={clsx("size-3.5", spins && "motion-safe:animate-spin")} />
      {label}
    </span>
  )
}
