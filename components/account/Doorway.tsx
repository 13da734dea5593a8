import type { ReactNode } from "react"
import { Logo } from "../shell/Logo.tsx"

/** The frame of the pages that someone sees before they are signed in. */
export function Doorway({ title, children }: { title: string; children: ReactNode }) {
  return (
    <main className="mx-auto flex min-h-dvh max-w-sm flex-col justify-center gap-5 p-4 pb-24">
      <h1 className="flex items-center justify-center gap-2.5 text-xl font-semibold tracking-tight">
        <Logo />
        {title}
      </h1>
      {children}
    </main>
  )
}
