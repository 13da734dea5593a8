import { useQuery } from "@tanstack/react-query"
import Link from "next/link"
import { usePathname } from "next/navigation"
import { queries } from "../data/queries.ts"
import { urls } from "../urls.ts"
import { usePlaces } from "./places.ts"

/** On a phone the entries scroll sideways, and the current one may be out of sight. */
const reveal = (entry: HTMLElement | null) => {
  const bar = entry?.parentElement
  if (entry && bar) bar.scrollTo({ left: entry.offsetLeft + (entry.offsetWidth - bar.clientWidth) / 2 })
}

export function Navigation() {
  const pathname = usePathname()
  const open = useQuery(queries.taskCount()).data?.mine ?? 0
  const isCurrent = (href: string) => pathname === href || pathname.startsWith(`${href}/`)
  return (
    <nav
      aria-label="Main"
      className="relative flex gap-0.5 max-md:order-last max-md:col-span-full max-md:-mx-2 max-md:items-center max-md:overflow-x-auto max-md:px-2 md:flex-1 md:flex-col"
    >
      {usePlaces().map(({ href, label, icon: Icon }) => (
        <Link
          key={href}
          href={href}
          ref={isCurrent(href) ? reveal : undefined}
          aria-current={isCurrent(href) ? "page" : undefined}
          className="flex h-9 shrink-0 items-center gap-2 rounded-md px-2.5 font-medium text-muted hover:text-ink aria-[current]:bg-sunken aria-[current]:text-ink md:h-8"
        >
          <Icon className="size-4 max-sm:hidden" />
          {label}
          {href === urls.inbox() && open > 0 && (
            <span className="ml-auto min-w-5 rounded-full bg-accent px-1.5 text-center text-xs/5 text-on-solid tabular-nums">
              {open > 999 ? "999+" : open}
              <span className="sr-only"> open</span>
            </span>
          )}
        </Link>
      ))}
    </nav>
  )
}
