import { Undo2 } from "lucide-react"
import type { UndoName } from "../../lib/api/client.ts"
import { Notice } from "../ui/Notice.tsx"
import { undoLines } from "./undoWords.ts"

/** The undos that a command would lead to. */
export function UndoList({
  title,
  undos = [],
  hasMore
}: {
  title: string
  undos?: ReadonlyArray<UndoName>
  hasMore?: boolean
}) {
  if (undos.length === 0) return null
  return (
    <Notice tone="waiting" icon={Undo2} title={title}>
      <ol className="max-h-48 list-decimal overflow-y-auto pl-5">
        {undoLines(undos).map((line) => (
          <li key={line}>{line}</li>
        ))}
      </ol>
      {hasMore && <p className="text-muted">These are only the first. More follow.</p>}
    </Notice>
  )
}
