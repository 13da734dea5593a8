import { useQuery } from "@tanstack/react-query"
import { type SubmitEvent, useState } from "react"
import type { GraphNode, LoopItem, LoopItemPage, Run } from "../../../lib/api/client.ts"
import { itemId, templateSegment } from "../../../lib/plan/itemIds.ts"
import { Loaded } from "../../data/Loaded.tsx"
import { LoopProgress } from "../../graph/LoopProgress.tsx"
import { Button } from "../../ui/Button.tsx"
import { Input } from "../../ui/Input.tsx"
import { Segments } from "../../ui/Segments.tsx"
import { PagedList } from "../PagedList.tsx"
import { runQueries } from "../queries.ts"
import { usePages } from "../usePages.ts"
import { useRunFocus } from "../useRunFocus.ts"
import { ItemRow } from "./ItemRow.tsx"

const limit = 20
const filters = [
  { value: "failed", label: "Failed" },
  { value: "open", label: "Open" },
  { value: "all", label: "All" }
] as const
type Filter = (typeof filters)[number]["value"]

type Counts = NonNullable<LoopItemPage["counts"]>

/** Whoever presses a step that items are at wants those items. */
const firstFilter = ({ failed, running, waiting }: Counts, step: Props["step"]): Filter => {
  if (step && ["running", "waiting", "unknown"].includes(step.state)) return "open"
  return failed > 0 ? "failed" : running + waiting > 0 ? "open" : "all"
}

function GoToItem({ total, onShow }: { total: number; onShow: (index: number) => void }) {
  const submit = (event: SubmitEvent<HTMLFormElement>) => {
    event.preventDefault()
    onShow(Number(new FormData(event.currentTarget).get("item")))
  }
  return (
    <form onSubmit={submit} className="flex gap-2">
      <Input
        name="item"
        type="number"
        required
        min={0}
        max={total - 1}
        aria-label="Item number"
        placeholder={`0 to ${total - 1}`}
      />
      <Button type="submit">Go to item</Button>
    </form>
  )
}

interface Props {
  run: Run
  /** The loop's address. */
  loop: string
  /** A node of its template. An item then opens at its own copy of that. */
  step?: GraphNode | undefined
}

function ItemList({ run, loop, step, counts }: Props & { counts: Counts }) {
  const { round, showNode } = useRunFocus(run)
  const [filter, setFilter] = useState(firstFilter(counts, step))
  const pages = usePages()
  const query = { node: loop, round, limit, ...(filter !== "all" && { state: filter }), ...pages.query }
  const show = ({ index, at }: Pick<LoopItem, "index" | "at">) =>
    showNode(
      step ? itemId(loop, index) + step.id.slice(loop.length + templateSegment.length) : (at ?? itemId(loop, index))
    )
  const choose = (next: Filter) => {
    setFilter(next)
    pages.reset()
  }
  const controls = <Segments label="Which items" value={filter} options={filters} onChange={choose} />
  return (
    <>
      <div className="rounded-md border">
        <Loaded query={useQuery(runQueries.items(run.id, query))} what="the items">
          {({ items, nextCursor }) => (
            <PagedList
              {...{ pages, nextCursor, controls }}
              summary={pages.index > 0 || nextCursor ? `Page ${pages.index + 1}` : "Items"}
            >
              {items.length === 0 && <p className="p-3 text-muted">No {filter === "all" ? "" : filter} items.</p>}
              <ol aria-label="Items" className="divide-y empty:hidden">
                {items.map((item) => (
                  <ItemRow key={item.index} item={item} onShow={() => show(item)} />
                ))}
              </ol>
            </PagedList>
          )}
        </Loaded>
      </div>
      <GoToItem total={counts.total} onShow={(index) => show({ index })} />
    </>
  )
}

/** A loop's counts, and the way to each of its items. */
export function LoopItems(props: Props) {
  const { round } = useRunFocus(props.run)
  return (
    <Loaded query={useQuery(runQueries.node(props.run.id, round, props.loop))} what="the loop">
      {({ counts }) =>
        counts ? (
          <>
            <LoopProgress counts={counts} />
            {counts.total > 0 && <ItemList {...props} counts={counts} />}
          </>
        ) : (
          <p className="text-muted">The loop has not begun.</p>
        )
      }
    </Loaded>
  )
}
