import { useQuery } from "@tanstack/react-query"
import { ArrowDownUp } from "lucide-react"
import { Fragment, useState } from "react"
import type { Run } from "../../../lib/api/client.ts"
import { Loaded } from "../../data/Loaded.tsx"
import { Button } from "../../ui/Button.tsx"
import { dayAndZone } from "../clock.ts"
import { PagedList } from "../PagedList.tsx"
import { runQueries } from "../queries.ts"
import { usePages } from "../usePages.ts"
import { useRunFocus } from "../useRunFocus.ts"
import { EventRow } from "./EventRow.tsx"
import { isBookkeeping } from "./eventWords.ts"

const limit = 100

export function History({ run }: { run: Run }) {
  const { showNode } = useRunFocus(run)
  const [order, setOrder] = useState<"newest" | "oldest">("newest")
  const pages = usePages()
  const history = useQuery(runQueries.history(run.id, { order, limit, ...pages.query }))
  const reverse = () => {
    setOrder(order === "newest" ? "oldest" : "newest")
    pages.reset()
  }
  const controls = (
    <Button variant="ghost" icon={ArrowDownUp} className="text-xs" onClick={reverse}>
      {order === "newest" ? "Newest first" : "Oldest first"}
    </Button>
  )
  return (
    <Loaded query={history} what="the history">
      {({ items, nextCursor }) => {
        const events = items.filter((event) => !isBookkeeping(event))
        const days = events.map(({ at }) => dayAndZone(at))
        const summary = pages.index > 0 || nextCursor ? `Page ${pages.index + 1}` : "Everything that has happened"
        return (
          <PagedList {...{ pages, nextCursor, summary, controls }}>
            <ol aria-label="Events" className="pb-2">
              {events.map((event, index) => (
                <Fragment key={event.id}>
                  {days[index] !== days[index - 1] && (
                    <li className="sticky top-0 bg-surface px-4 pt-2.5 pb-1 text-xs font-medium text-muted max-sm:px-3">
                      {days[index]}
                    </li>
                  )}
                  <EventRow event={event} onShow={showNode} />
                </Fragment>
              ))}
            </ol>
          </PagedList>
        )
      }}
    </Loaded>
  )
}
