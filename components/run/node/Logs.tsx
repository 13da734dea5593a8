import { clsx } from "clsx"
import type { StepAttempt } from "../../../lib/api/client.ts"
import { duration, moment } from "../../text/time.ts"
import { count } from "../../text/words.ts"
import { Scrollable } from "../../ui/Scrollable.tsx"

const levelColours: Partial<Record<string, string>> = { warn: "text-waiting", error: "text-bad", fatal: "text-bad" }

export function Logs({ attempt: { logs = [], droppedLogs, startedAt } }: { attempt: StepAttempt }) {
  return (
    <Scrollable className="max-h-64 space-y-1 rounded-md border bg-canvas px-2.5 py-2 font-mono text-xs/4.5">
      {logs.map(({ at, level, message }, index) => (
        <p key={index} className="whitespace-pre-wrap">
          <time dateTime={new Date(at).toJSON()} title={moment(at)} className="text-muted">
            +{duration(at - startedAt)}
          </time>{" "}
          <span className={clsx("uppercase", levelColours[level.toLowerCase()] ?? "text-muted")}>{level}</span>{" "}
          <bdi>{message}</bdi>
        </p>
      ))}
      {droppedLogs !== undefined && <p className="font-sans text-muted">{count(droppedLogs, "more line")} not kept.</p>}
    </Scrollable>
  )
}
