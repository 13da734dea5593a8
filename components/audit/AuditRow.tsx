import Link from "next/link"
import type { AuditEntry } from "../../lib/api/client.ts"
import { ReadableValue } from "../form/ReadableValue.tsx"
import { isObject } from "../form/shape.ts"
import { Disclosure } from "../ui/Disclosure.tsx"
import { Moment } from "../ui/Time.tsx"
import { urls } from "../urls.ts"
import { actionWords } from "./actions.ts"

/** The name of what was acted on, where the entry has one. */
const subjectOf = ({ detail }: AuditEntry) =>
  isObject(detail)
    ? [detail.person, detail.group, detail.token, detail.name, detail.flow].find((name) => typeof name === "string")
    : undefined

export function AuditRow({ entry }: { entry: AuditEntry }) {
  const { at, actor, action, runId, reason, detail = null } = entry
  const subject = subjectOf(entry)
  return (
    <li className="grid items-baseline gap-x-4 gap-y-0.5 px-4 py-2.5 wrap-anywhere lg:grid-cols-[15rem_14rem_minmax(0,1fr)]">
      <p className="text-xs text-muted tabular-nums">
        <Moment at={at} />
      </p>
      <p className="font-medium">{actor}</p>
      <div className="space-y-0.5">
        <p>
          {actionWords(action)}
          {subject && <span className="font-medium">: {subject}</span>}
        </p>
        {reason && (
          <p className="whitespace-pre-wrap">
            <span className="text-muted">Why: </span>
            {reason}
          </p>
        )}
        <div className="flex flex-wrap items-start gap-x-4 empty:hidden *:open:w-full">
          {runId !== undefined && (
            <Link href={urls.run(runId)} prefetch={false} className="link font-mono text-xs/6">
              {runId}
            </Link>
          )}
          {detail !== null && (
            <Disclosure label="Details">
              <ReadableValue value={detail} />
            </Disclosure>
          )}
        </div>
      </div>
    </li>
  )
}
