import type { RunSummary } from "../../lib/api/client.ts"
import { moment } from "../text/time.ts"
import { useNow } from "../ui/useNow.ts"
import { runSentence } from "./status.ts"

export function RunSentence({ run }: { run: RunSummary }) {
  const wakeAt = run.wait?.wakeAt ?? run.wakeAt
  const until = run.status === "suspended" && wakeAt !== undefined ? `Until ${moment(wakeAt)}` : undefined
  return <span title={until}>{runSentence(run, useNow())}</span>
}
