import { clsx } from "clsx"
import { type ComponentProps, type ReactNode, useId } from "react"

export function Card({ className, ...rest }: ComponentProps<"div">) {
  return <div className={clsx("min-w-0 overflow-hidden rounded-lg border bg-surface", className)} {...rest} />
}

/** A titled card, which is also a landmark. */
export function Section({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  const id = useId()
  return (
    <section aria-labelledby={id} className="min-w-0 rounded-lg border bg-surface">
      <div className="flex min-h-10 items-center justify-between gap-2 border-b pr-1.5 pl-4">
        <h2 id={id} className="truncate font-semibold">
          {title}
        </h2>
        {aside}
      </div>
      <div className="space-y-4 p-4">{children}</div>
    </section>
  )
}
