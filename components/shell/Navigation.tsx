import { useQuery } from "@tanstack/react-query"
import { Activity, Inbox, Workflow } from "lucide-react"
import Link from "next/link"
import { usePathname } from "next/navigation"
import { queries } from "../data/queries.ts"
import { urls } from "../urls.ts"

export function Navigation() {
  const pathname = usePathname()
  const open = useQuery(queries.tasks({ limit: 1 })).data?.total ?? 0
  const places = [
    { href: urls.runs(), label: "Runs", icon: Activity, count: 0 },
    { href: urls.inbox(), label: "Inbox", icon: Inbox, count: open },
    { href: urls.flows(), label: "Flows", icon: Workflow, count: 0 }
  ]
  return (
    <nav aria-label="Main" className="flex flex-1 gap-0.5 md:flex-col">
      {places.map(({ href, label, icon: Icon, count }) => (
        <Link
          key={href}
          href={href}
          aria-current={pathname.startsWith(href) ? "page" : undefined}
          className="flex h-9 items-center gap-2 rounded-md px-2.5 font-medium text-muted hover:text-ink aria-[current]:bg-sunken aria-[current]:text-ink md:h-8"
        >
          <Icon className="size-4 max-sm:hidden" />
          {label}
          {count > 0 && (
            <span className="ml-auto min-w-5 rounded-full bg-accent px-1.5 text-center text-xs/5 text-on-solid tabular-nums">
              {count > 999 ? "999+" : count}
              <span className="sr-only"> open</span>
            </span>
          )}
        </Link>
      ))}
    </nav>
  )
}
