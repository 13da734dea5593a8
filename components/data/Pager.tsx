import { ChevronRight, ChevronsLeft } from "lucide-react"
import { Button } from "../ui/Button.tsx"

interface Props {
  cursor: string | null
  nextCursor: string | null | undefined
  onMove: (cursor: string | null) => void
}

export function Pager({ cursor, nextCursor, onMove }: Props) {
  if (!cursor && !nextCursor) return null
  return (
    <nav aria-label="Pages" className="flex justify-end gap-2">
      <Button icon={ChevronsLeft} disabled={!cursor} onClick={() => onMove(null)}>
        First page
      </Button>
      <Button disabled={!nextCursor} onClick={() => onMove(nextCursor ?? null)}>
        Next page <ChevronRight />
      </Button>
    </nav>
  )
}
