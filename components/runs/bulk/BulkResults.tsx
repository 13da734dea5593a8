import { useQuery } from "@tanstack/react-query"
import { CircleCheck, CircleDashed, CircleSlash } from "lucide-react"
import Link from "next/link"
import { useState } from "react"
import type { BulkCommand, BulkResult } from "../../../lib/api/client.ts"
import { Loaded } from "../../data/Loaded.tsx"
import { Pager } from "../../data/Pager.tsx"
import { queries } from "../../data/queries.ts"
import { Badge, type Look } from "../../ui/Badge.tsx"
import { Segments } from "../../ui/Segments.tsx"
import { urls } from "../../urls.ts"
import { bulkActions } from "./actions.ts"

const lookOf = ({ action, finishedAt }: BulkCommand, { outcome }: BulkResult): Look => {
  if (outcome === "done") return { label: bulkActions[action].done, icon: CircleCheck, tone: "good" }
  if (outcome === "refused") return { label: "Left alone", icon: CircleSlash, tone: "waiting" }
  return { label: finishedAt === undefined ? "To do" : "No result", icon: CircleDashed, tone: "neutral" }
}

const choices = [
  { value: "all", label: "Every run" },
  { value: "refused", label: "Only those left alone" }
] as const

export function BulkResults({ bulk }: { bulk: BulkCommand }) {
  const [shown, setShown] = useState<"all" | "refused">("all")
  const [cursor, setCursor] = useState<string | null>(null)
  const query = { outcome: shown === "all" ? undefined : shown, cursor: cursor ?? undefined }
  const results = useQuery(queries.bulkResults(bulk.id, query, `${bulk.state} ${bulk.done + bulk.refused}`))
  const show = (next: typeof shown) => {
    setShown(next)
    setCursor(null)
  }
  return (
    <>
      {bulk.refused > 0 && <Segments label="Results to show" value={shown} options={choices} onChange={show} />}
      <Loaded query={results} what="the results">
        {({ items }) => (
          <ul aria-label="Results" className="max-h-48 divide-y overflow-y-auto rounded-md border empty:hidden">
            {items.map((result) => (
              <li key={result.runId} className="flex flex-wrap items-center gap-x-3 gap-y-1 px-3 py-1.5">
                <span className="flex w-28">
                  <Badge {...lookOf(bulk, result)} />
                </span>
                <Link href={urls.run(result.runId)} prefetch={false} className="link truncate font-mono text-xs/6">
                  {result.runId}
                </Link>
                <span title={result.code} className="wrap-anywhere text-muted empty:hidden">
                  {result.message}
                </span>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      <Pager label="Pages of results" cursor={cursor} nextCursor={results.data?.nextCursor} onMove={setCursor} />
    </>
  )
}
