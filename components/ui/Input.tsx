import { clsx } from "clsx"
import { ChevronDown, Search } from "lucide-react"
import type { ComponentProps } from "react"

// Phones zoom in on a control whose text is under 16px.
const control = clsx(
  "w-full min-w-0 rounded-md border border-line-strong bg-surface text-lg placeholder:text-muted md:text-sm",
  "focus-visible:-outline-offset-1 disabled:bg-sunken disabled:text-muted aria-invalid:border-bad aria-invalid:outline-bad"
)

export function Input({ className, ...rest }: ComponentProps<"input">) {
  return <input className={clsx(control, "h-10 px-2.5 md:h-8", className)} {...rest} />
}

export function Textarea({ className, ...rest }: ComponentProps<"textarea">) {
  return (
    <textarea
      className={clsx(control, "block field-sizing-content max-h-120 min-h-20 px-2.5 py-1.5", className)}
      {...rest}
    />
  )
}

export function Select({ className, ...rest }: ComponentProps<"select">) {
  return (
    <div className={clsx("relative", className)}>
      <select className={clsx(control, "h-10 appearance-none truncate pr-8 pl-2.5 md:h-8")} {...rest} />
      <ChevronDown className="pointer-events-none absolute top-1/2 right-2.5 size-3.5 -translate-y-1/2 text-muted" />
    </div>
  )
}

/** Looks like a select, and opens a menu. */
export function SelectButton({ className, children, ...rest }: ComponentProps<"button">) {
  return (
    <button type="button" className={clsx(control, "flex h-10 items-center gap-2 px-2.5 md:h-8", className)} {...rest}>
      <span className="flex-1 truncate text-left">{children}</span>
      <ChevronDown className="size-3.5 shrink-0 text-muted" />
    </button>
  )
}

export function SearchInput({ className, ...rest }: ComponentProps<"input">) {
  return (
    <div className={clsx("relative", className)}>
      <Search className="pointer-events-none absolute top-1/2 left-2.5 size-3.5 -translate-y-1/2 text-muted" />
      <input type="search" className={clsx(control, "h-10 pr-2.5 pl-8 md:h-8")} {...rest} />
    </div>
  )
}
