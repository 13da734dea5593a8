import { useQuery } from "@tanstack/react-query"
import { Lock } from "lucide-react"
import { redirect, usePathname } from "next/navigation"
import type { ReactNode } from "react"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { useMay } from "../data/useMay.ts"
import { ButtonLink } from "../ui/Button.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { urls } from "../urls.ts"
import { neededFor } from "./places.ts"

/** Keeps a page from asking the server for what this person's role would be refused. */
export function RoleGate({ children }: { children: ReactNode }) {
  const pathname = usePathname()
  const me = useQuery(queries.me())
  const may = useMay()
  const needed = neededFor(pathname)
  if (needed === undefined || may[needed]) return children
  if (me.data && pathname === urls.home()) redirect(urls.inbox())
  return (
    <Loaded query={me} what="your account">
      {({ role }) => (
        <>
          <h1 className="sr-only">No access</h1>
          <EmptyState
            icon={Lock}
            title="This page is not for your role"
            action={<ButtonLink href={urls.inbox()}>Go to the inbox</ButtonLink>}
          >
            Your role is {role}. An admin can change that.
          </EmptyState>
        </>
      )}
    </Loaded>
  )
}
