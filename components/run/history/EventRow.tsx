import { clsx } from "clsx"
import Link from "next/link"
import type { RunEvent } from "../../../lib/api/client.ts"
import { duration } from "../../text/time.ts"
import { Moment } from "../../ui/Time.tsx"
import { toneText } from "../../ui/tone.ts"
import { urls } from "../../urls.ts"
import { clock } from "../clock.ts"
import { tell } from "./eventWords.ts"

export function EventRow({ event, onShow }: { event: RunEvent; onShow: (node: string, round?: number) => void }) {
  const { icon: Icon, tone, who, words } = tell(event)
  const { at, kind, node, round, actor, message, until, durationMs, childId, taskId } = event
  return (
    <li className="flex gap-2.5 px-4 py-1.5 max-sm:px-3">
      <time dateTime={new Date(at).toJSON()} className="shrink-0 font-mono text-xs/5 text-muted">
        {clock(at)}
      </time>
      <Icon className={clsx("mt-0.75 size-3.5 shrink-0", toneText[tone])} />
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p title={kind} className="flex flex-wrap items-baseline gap-x-2">
          {node === undefined ? (
            <span>
              {who && <b className="font-semibold">{who}</b>} {words}
            </span>
          ) : (
            <button type="button" onClick={() => onShow(node, round)} className="text-left select-text hover:underline">
              {words}
            </button>
          )}
          {actor && !who && <span className="text-muted">by {actor}</span>}
          {(childId ?? taskId) && (
            <Link href={childId ? urls.run(childId) : urls.task(taskId!)} prefetch={false} className="link text-xs">
              {childId ? "Child run" : "Question"}
            </Link>
          )}
          {durationMs !== undefined && (
            <span className="text-xs text-muted tabular-nums sm:ml-auto">{duration(durationMs)}</span>
          )}
        </p>
        {message && (
          <p className={clsx("line-clamp-4 text-xs/5", tone === "bad" ? "text-bad" : "text-muted")}>
            {kind === "command" ? `“${message}”` : message}
          </p>
        )}
        {until !== undefined && (
          <p className="text-xs/5 text-muted">
            {kind === "step_failed" ? "Next try on" : "Due on"} <Moment at={until} />
          </p>
        )}
      </div>
    </li>
  )
}
