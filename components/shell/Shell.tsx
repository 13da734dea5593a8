"use client"

import { useQuery } from "@tanstack/react-query"
import { clsx } from "clsx"
import Link from "next/link"
import type { ReactNode } from "react"
import { queries } from "../data/queries.ts"
import { useLiveUpdates } from "../data/useLiveUpdates.ts"
import { Commands } from "../palette/Commands.tsx"
import { urls } from "../urls.ts"
import { AccountMenu } from "./AccountMenu.tsx"
import { OfflineBanner, PasswordBanner } from "./Banners.tsx"
import { LoadBanner } from "./LoadBanner.tsx"
import { Logo } from "./Logo.tsx"
import { Navigation } from "./Navigation.tsx"
import { RoleGate } from "./RoleGate.tsx"

const connections = {
  connecting: { label: "Connecting", dot: "bg-line-strong" },
  live: { label: "Live", dot: "bg-good" },
  offline: { label: "Not live", dot: "bg-bad" }
}

export function Shell({ children }: { children: ReactNode }) {
  const connection = useLiveUpdates()
  const me = useQuery(queries.me()).data
  const dev = useQuery({ ...queries.dev(), enabled: me?.role === "operator" || me?.role === "admin" }).data
  return (
    <div className="md:pl-52">
      {/* On a phone the first row scrolls away, and the navigation stays. */}
      <header className="sticky -top-11 z-20 grid h-23 grid-cols-[1fr_auto_auto] grid-rows-[2.75rem_1fr] gap-x-1 border-b bg-surface px-2 md:fixed md:top-0 md:left-0 md:flex md:h-dvh md:w-52 md:flex-col md:gap-3 md:border-r md:border-b-0 md:p-2.5">
        <a href="#content" className="fixed -top-20 rounded-md bg-surface p-2 focus:top-2">
          Skip to the content
        </a>
        <Link href={urls.home()} className="flex items-center gap-2 p-2 text-base font-semibold tracking-tight">
          <Logo />
          Signalbox
        </Link>
        <Commands />
        <Navigation />
        <p className="flex items-center gap-2 px-3 text-xs text-muted max-md:hidden">
          <span className={clsx("size-1.5 rounded-full", connections[connection].dot)} />
          {connections[connection].label}
        </p>
        <AccountMenu me={me} />
      </header>
      <main id="content">
        {connection === "offline" && <OfflineBanner />}
        {dev?.problem && <LoadBanner problem={dev.problem} />}
        {/* A developer gets a new link at each start, and so needs no password. */}
        {me?.needsPassword && dev?.reloads === false && <PasswordBanner />}
        <RoleGate>{children}</RoleGate>
      </main>
    </div>
  )
}
