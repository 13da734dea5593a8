import type { RunSummary } from "../../lib/api/client.ts"
import { moment } from "../text/time.ts"
import { useNow } from "../ui/useNow.ts"
import { runSentence } from "./status.ts"

export function RunSentence({ run }: { run: RunSummary }) {
  const until = run.status === "suspended" && run.wakeAt !== undefined ? `Until ${moment(run.wakeAt)}` : undefined
  return <span title={until}>{runSentence(run, useNow())}</span>
}
