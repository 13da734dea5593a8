import { clsx } from "clsx"
import Link from "next/link"
import type { LoopItem } from "../../../lib/api/client.ts"
import { nodeLooks } from "../../graph/nodeLook.ts"
import { actionName } from "../../text/words.ts"
import type { Look } from "../../ui/Badge.tsx"
import { toneText } from "../../ui/tone.ts"
import { urls } from "../../urls.ts"
import { awaitedThing } from "../waitWords.ts"

const itemLabels: Partial<Record<LoopItem["state"], string>> = { pending: "Not begun", skipped: "Not finished" }

export const itemLook = ({ state }: LoopItem): Look => ({
  ...nodeLooks[state],
  label: itemLabels[state] ?? nodeLooks[state].label
})

/** Why an item failed, or what it is at. */
export const itemDetail = ({ state, message, action, waits: [wait] }: LoopItem): string | undefined => {
  if (message !== undefined) return message
  if (state === "waiting" && wait) return `For ${awaitedThing({ ...wait, subject: wait.signal ?? wait.subject })}`
  return action === undefined ? undefined : `At “${actionName(action)}”`
}

export function ItemRow({ item, onShow }: { item: LoopItem; onShow: () => void }) {
  const { label, icon: Icon, tone } = itemLook(item)
  const { taskId, childId } = item.waits.find((wait) => wait.taskId ?? wait.childId) ?? {}
  return (
    <li className="flex items-start gap-2">
      <button
        type="button"
        onClick={onShow}
        className="min-w-0 flex-1 px-2 py-1.5 text-left -outline-offset-2 hover:bg-ink/4"
      >
        <span className="flex items-center gap-2">
          <Icon className={clsx("size-3.5 shrink-0", toneText[tone])} />
          <span className="font-medium tabular-nums">Item {item.index}</span>{" "}
          <span className={clsx("text-xs", toneText[tone])}>{label}</span>
        </span>
        <span className="line-clamp-3 pl-5.5 text-xs/5 wrap-anywhere text-muted">{itemDetail(item)}</span>
      </button>
      {(taskId ?? childId) && (
        <Link
          href={taskId ? urls.task(taskId) : urls.run(childId!)}
          prefetch={false}
          className="link py-2 pr-2 text-xs"
        >
          {taskId ? "Question" : "Child run"}
          <span className="sr-only"> of item {item.index}</span>
        </Link>
      )}
    </li>
  )
}
