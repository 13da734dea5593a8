/** What a wait's row says of it. */
import { earlyEndOf } from "../../store/commands/completeWaitEarly.ts"
import type { ShownWait } from "../../store/listing/rows.ts"
import type { RunRow } from "../../store/queries/runs.ts"
import { present } from "../present.ts"
import { readWaitDetail } from "../values/stored.ts"

const signalPrefix = "WaitFor/"
const endsByResume = /^(Park|Consent)\//

export const describeWait = (
  wait: Pick<ShownWait, "id" | "name" | "detail">,
  detail = readWaitDetail(wait.detail) ?? {}
) => {
  const { node, question, subject, attempt, message } = detail
  return {
    node,
    signal: !question && wait.name.startsWith(signalPrefix) ? wait.name.slice(signalPrefix.length) : undefined,
    taskId: question && String(wait.id),
    subject: subject ?? question?.name,
    attempt: attempt ?? question?.attempt,
    message: message ?? question?.rejection
  }
}

/** `related` holds the run that it waits for. */
export const showWait = (
  wait: ShownWait & { readonly reassignedTo: ReadonlyArray<string> | undefined },
  related: ReadonlyMap<number, RunRow>
) => {
  const detail = readWaitDetail(wait.detail) ?? {}
  return present({
    id: String(wait.id),
    reason: wait.reason!,
    wakeAt: wait.wakeAt,
    openedAt: wait.openedAt,
    childId: related.get(wait.childNo ?? -1)?.id,
    ...describeWait(wait, detail),
    assignees: wait.reassignedTo ?? detail.question?.assignees,
    endsEarlyBy: earlyEndOf(wait),
    needsResume: endsByResume.test(wait.name)
  })
}
