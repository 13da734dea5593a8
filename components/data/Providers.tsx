"use client"

import { QueryCache, QueryClient, QueryClientProvider } from "@tanstack/react-query"
import { NuqsAdapter } from "nuqs/adapters/next/app"
import { type ReactNode, useState } from "react"
import { Toaster } from "sonner"
import { urls } from "../urls.ts"
import { hasStatus, isRefusal } from "./api.ts"

const makeQueryClient = () =>
  new QueryClient({
    queryCache: new QueryCache({
      onError: (error) => {
        if (hasStatus(error, 401)) location.assign(urls.signIn(location.pathname + location.search))
      }
    }),
    // A server on this machine is in reach even when the browser says that it is offline.
    defaultOptions: {
      queries: { networkMode: "always", retry: (failures, error) => failures < 1 && !isRefusal(error) },
      mutations: { networkMode: "always" }
    }
  })

const toastColours = {
  background: "var(--color-surface)",
  color: "var(--color-ink)",
  borderColor: "var(--color-line-strong)",
  fontFamily: "var(--font-sans)"
}

export function Providers({ children }: { children: ReactNode }) {
  const [client] = useState(makeQueryClient)
  return (
    <QueryClientProvider client={client}>
      <NuqsAdapter>{children}</NuqsAdapter>
      <Toaster toastOptions={{ style: toastColours }} />
    </QueryClientProvider>
  )
}
