import { X } from "lucide-react"
import { useState } from "react"
import { mostExcepted, type RunCount } from "../../../lib/api/client.ts"
import { cappedCount, figure } from "../../text/words.ts"
import { Button } from "../../ui/Button.tsx"
import { type BulkAction, bulkActions } from "./actions.ts"
import { BulkDialog } from "./BulkDialog.tsx"
import type { Selection } from "./useSelection.ts"

const order: ReadonlyArray<BulkAction> = ["resume", "quarantine", "cancel"]

export function SelectionBar({ selection, matching }: { selection: Selection; matching: RunCount | undefined }) {
  const [action, setAction] = useState<BulkAction>()
  const { chosen, except = [], offPage } = selection
  const exceptsTooMany = except.length > mostExcepted
  const all = matching ? cappedCount(matching, "run") : "runs"
  return (
    <section
      aria-label="Selection"
      className="sticky bottom-3 z-10 mx-auto flex w-fit max-w-full flex-wrap items-center gap-x-3 gap-y-2 rounded-xl border border-line-strong bg-surface p-2 shadow-xl"
    >
      <div className="flex items-center gap-1">
        <Button variant="ghost" size="icon" icon={X} aria-label="Clear the selection" onClick={selection.clear} />
        <p className="flex flex-wrap gap-x-3">
          <output className="font-medium tabular-nums">
            {chosen === "matching" ? `All ${all} selected` : `${figure(chosen.size)} selected`}
            {except.length > 0 && `, but for ${figure(except.length)}`}
            {offPage > 0 && <span className="font-normal text-muted">, {figure(offPage)} not on this page</span>}
          </output>
          {exceptsTooMany && (
            <span className="text-bad">At most {mostExcepted} can be left out. Narrow the filter.</span>
          )}
          {chosen !== "matching" && matching && matching.count > chosen.size - offPage && (
            <button type="button" className="link" onClick={selection.chooseMatching}>
              Select all {all}
            </button>
          )}
        </p>
      </div>
      <div className="flex flex-auto gap-1.5">
        {order.map((name) => (
          <Button
            key={name}
            icon={bulkActions[name].icon}
            className="grow max-sm:px-2"
            disabled={exceptsTooMany}
            onClick={() => setAction(name)}
          >
            {bulkActions[name].verb}
          </Button>
        ))}
      </div>
      {action && <BulkDialog action={action} selection={selection} onClose={() => setAction(undefined)} />}
    </section>
  )
}
