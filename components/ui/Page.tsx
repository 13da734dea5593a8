import { clsx } from "clsx"
import { ChevronLeft } from "lucide-react"
import Link from "next/link"
import type { ReactNode } from "react"

export function Page({ narrow, children }: { narrow?: boolean; children: ReactNode }) {
  return <div className={clsx("mx-auto space-y-4 p-4 md:p-6", narrow ? "max-w-3xl" : "max-w-400")}>{children}</div>
}

interface HeaderProps {
  title: string
  back?: { href: string; label: string }
  badge?: ReactNode
  actions?: ReactNode
  children?: ReactNode
}

export function PageHeader({ title, back, badge, actions, children }: HeaderProps) {
  return (
    <header>
      {back && (
        <Link href={back.href} className="mb-1 -ml-1 inline-flex h-6 items-center gap-0.5 text-muted hover:text-ink">
          <ChevronLeft className="size-4" />
          {back.label}
        </Link>
      )}
      <div className="flex flex-wrap items-start justify-between gap-x-6 gap-y-3">
        <div className="min-w-0 flex-auto space-y-1">
          <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
            <h1 className="min-w-0 text-xl font-semibold tracking-tight wrap-anywhere">{title}</h1>
            {badge}
          </div>
          {children && <div className="text-base wrap-anywhere text-muted">{children}</div>}
        </div>
        {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
      </div>
    </header>
  )
}
