/** What became of the step or child at each node of a round, read from its record alone. */
import { always, type Moment } from "../../../flow/interpreter/verdict.ts"
import { type History, lastAttempt, orderOf, type Step } from "../../../store/history.ts"
import { parseExit } from "../../../store/records.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { isDamaged } from "../round/checkRecord.ts"
import { firstOf } from "../round/Round.ts"
import { detailOf } from "../round/Waits.ts"

export interface RecordedCall {
  /** The name of the action, or of the child's flow. */
  readonly action: string
  /** A child has none. */
  readonly step: Step | undefined
  /** It `may` succeed if nobody knows the outcome of its step, or if its child has yet to end. */
  readonly succeeds: "yes" | "may" | "no"
  /** Its final result, unless that is damaged or deleted. */
  readonly exit: string | undefined
  readonly moment: Moment
}

/** How the children of a round have ended, by their number. */
export type ChildEnds = ReadonlyMap<number, { readonly exit: string; readonly at: number }>

const ofStep = (step: Step, at: number): RecordedCall => {
  const last = lastAttempt(step)
  const call = { action: firstOf(step).action, step, moment: [at, orderOf(last)] as const }
  if (last.state !== "outcome") return { ...call, succeeds: last.state === "unknown" ? "may" : "no", exit: undefined }
  const isUsable = last.data.retryAt === undefined && !isDamaged(last)
  return { ...call, succeeds: last.data.ok ? "yes" : "no", exit: isUsable ? last.exit : undefined }
}

// A child that completes just as it is cancelled leaves its wait closed, so its own end is what counts.
const ofChild = (wait: WaitState, ends: ChildEnds): RecordedCall => {
  const end = ends.get(wait.childNo!)
  const call = { action: detailOf(wait).subject ?? "", step: undefined, exit: end?.exit }
  if (!end) return { ...call, succeeds: "may", moment: always }
  const succeeds = parseExit(end.exit)._tag === "Success" ? "yes" : "no"
  return { ...call, succeeds, moment: [end.at, wait.settledRank ?? 0] }
}

/** By node id. */
export const recordedCalls = (
  steps: History["steps"],
  waits: ReadonlyArray<WaitState>,
  childEnds: ChildEnds
): ReadonlyMap<string, RecordedCall> => {
  const calls = new Map<string, RecordedCall>()
  for (const wait of waits) {
    const node = wait.childNo === null ? undefined : detailOf(wait).node
    if (node !== undefined) calls.set(node, ofChild(wait, childEnds))
  }
  // The journal has the true order of the steps, even if the clock was set back between two of them.
  let at = -Infinity
  for (const step of [...steps.values()].toSorted((a, b) => orderOf(lastAttempt(a)) - orderOf(lastAttempt(b)))) {
    at = Math.max(at, lastAttempt(step).at)
    if (step.nodeId !== undefined && firstOf(step).parent === undefined) calls.set(step.nodeId, ofStep(step, at))
  }
  return calls
}
