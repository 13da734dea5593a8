import type { UseQueryResult } from "@tanstack/react-query"
import { CloudAlert, RotateCw } from "lucide-react"
import type { ReactNode } from "react"
import { Button } from "../ui/Button.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { Skeleton } from "../ui/Skeleton.tsx"
import { hasStatus } from "./api.ts"

interface Props<Data> {
  query: UseQueryResult<Data>
  /** What is being loaded, as in "Could not load the runs". */
  what: string
  notFound?: ReactNode
  children: (data: Data) => ReactNode
}

/** Shows a query's loading and error states. Data that is on screen stays there when a later fetch fails. */
export function Loaded<Data>({ query, what, notFound, children }: Props<Data>) {
  if (query.data !== undefined) return children(query.data)
  if (!query.error) return <Skeleton />
  if (notFound && hasStatus(query.error, 404)) return notFound
  const retry = (
    <Button icon={RotateCw} onClick={() => void query.refetch()}>
      Try again
    </Button>
  )
  return (
    <EmptyState icon={CloudAlert} title={`Could not load ${what}`} action={retry}>
      {query.error.message}
    </EmptyState>
  )
}
