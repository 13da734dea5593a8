import { ChevronLeft, ChevronRight, ChevronsLeft } from "lucide-react"
import { useState } from "react"
import { Button } from "../ui/Button.tsx"

interface Props {
  label?: string
  cursor: string | null
  nextCursor: string | null | undefined
  onMove: (cursor: string | null) => void
}

export function Pager({ label = "Pages", cursor, nextCursor, onMove }: Props) {
  // A cursor leads only forward, so the way back is what this visit has passed through.
  const [cameFrom, setCameFrom] = useState<ReadonlyMap<string | null, string | null>>(new Map())
  if (!cursor && !nextCursor) return null
  const previous = cameFrom.get(cursor)
  const forward = (next: string) => {
    if (next !== cursor) setCameFrom(new Map(cameFrom).set(next, cursor))
    onMove(next)
  }
  return (
    <nav aria-label={label} className="flex flex-wrap justify-end gap-2">
      <Button icon={ChevronsLeft} disabled={!cursor} onClick={() => onMove(null)}>
        First page
      </Button>
      {previous && (
        <Button icon={ChevronLeft} onClick={() => onMove(previous)}>
          Previous
        </Button>
      )}
      <Button disabled={!nextCursor} onClick={() => forward(nextCursor!)}>
        Next page <ChevronRight />
      </Button>
    </nav>
  )
}
