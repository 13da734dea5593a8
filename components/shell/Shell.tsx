"use client"

import { useQuery } from "@tanstack/react-query"
import { clsx } from "clsx"
import Link from "next/link"
import type { ReactNode } from "react"
import { queries } from "../data/queries.ts"
import { useLiveUpdates } from "../data/useLiveUpdates.ts"
import { urls } from "../urls.ts"
import { AccountMenu } from "./AccountMenu.tsx"
import { OfflineBanner, PasswordBanner } from "./Banners.tsx"
import { Logo } from "./Logo.tsx"
import { Navigation } from "./Navigation.tsx"

const connections = {
  connecting: { label: "Connecting", dot: "bg-line-strong" },
  live: { label: "Live", dot: "bg-good" },
  offline: { label: "Not live", dot: "bg-bad" }
}

export function Shell({ children }: { children: ReactNode }) {
  const connection = useLiveUpdates()
  const me = useQuery(queries.me()).data
  return (
    <div className="md:pl-52">
      <header className="sticky top-0 z-20 flex h-12 items-center gap-3 border-b bg-surface pr-2 pl-4 md:fixed md:left-0 md:h-dvh md:w-52 md:flex-col md:items-stretch md:border-r md:border-b-0 md:p-2.5">
        <a href="#content" className="fixed -top-20 rounded-md bg-surface p-2 focus:top-2">
          Skip to the content
        </a>
        <Link href={urls.runs()} className="flex items-center gap-2 text-base font-semibold tracking-tight md:p-2">
          <Logo />
          <span className="max-md:sr-only">Signalbox</span>
        </Link>
        <Navigation />
        <p className="flex items-center gap-2 px-3 text-xs text-muted max-md:hidden">
          <span className={clsx("size-1.5 rounded-full", connections[connection].dot)} />
          {connections[connection].label}
        </p>
        <AccountMenu me={me} />
      </header>
      <main id="content">
        {connection === "offline" && <OfflineBanner />}
        {me?.needsPassword && <PasswordBanner />}
        {children}
      </main>
    </div>
  )
}
