import { Activity, ListEnd, SearchX } from "lucide-react"
import { Button, ButtonLink } from "../ui/Button.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { urls } from "../urls.ts"
import { useRunFilter } from "./filters/useRunFilter.ts"

export function NoRunsYet() {
  return (
    <EmptyState icon={Activity} title="No runs yet" action={<ButtonLink href={urls.flows()}>Choose a flow</ButtonLink>}>
      Start one here, from your code or through the API. It shows up at once.
    </EmptyState>
  )
}

/** Says why the list is empty. */
export function NoRuns() {
  const { filter, filterKey, cursor, clear } = useRunFilter()
  if (cursor) {
    return (
      <EmptyState icon={ListEnd} title="This page is empty now">
        Its runs have moved on. Go back to the first page.
      </EmptyState>
    )
  }
  if (filterKey === "") return <NoRunsYet />
  return (
    <EmptyState icon={SearchX} title="No run matches" action={<Button onClick={clear}>Clear the filters</Button>}>
      {filter.q
        ? "Each word must be part of the id, the key or a value in the payload. Secrets are never searched."
        : "A run shows up here as soon as it does."}
    </EmptyState>
  )
}
