/**
 * Say an undo runs a child, and that fails. Trying the undo again means starting the child anew, which is safe only if
 * the first has left nothing behind that cannot be undone.
 */
import { sha256 } from "../../../plan/digest.ts"
import { waitReasons } from "../../../store/entries.ts"
import { lastAttempt, type Step } from "../../../store/history.ts"
import { readRelatedRuns, type RelatedRun } from "../../../store/queries/retry.ts"
import { isRecovered } from "../round/park.ts"
import { mayHaveActed, type Round } from "../round/Round.ts"
import { consentToRestart, detailOf } from "../round/Waits.ts"

/** The id of a node's child, past those that a person has had started again. */
export const latestChildId = ({ history, waits }: Round, first: string): string => {
  let id = first
  while (history.opening.undoing && waits.isDone(consentToRestart(`Child/${id}`))) id = sha256(`again ${id}`)
  return id
}

const isKnownToHaveFailed = (step: Step) =>
  lastAttempt(step).state === "outcome" &&
  step.attempts.every((made) => made.state !== "outcome" || !(made.data.ok || made.data.mayHaveTakenEffect))

const hasLeftEffect = ({ rounds }: RelatedRun) =>
  [...rounds.values()].some(({ steps }) =>
    [...steps.values()].some((step) => mayHaveActed(step) && !isKnownToHaveFailed(step))
  )

/** Lets a resume start each failed child of the round again. Gives the flow of one for which that is not safe. */
export const offerRestarts = async (round: Round): Promise<string | undefined> => {
  const { env, waits } = round
  let unsafe: string | undefined
  for (const wait of waits.all()) {
    const { node, subject } = detailOf(wait)
    if (wait.childNo === null || node === undefined) continue
    const holder = [...round.withItems()].find(({ reached }) => reached.has(wait.name))
    const isOwnNode = holder?.nodes.nodeAt(node)?.kind === "FlowCall"
    if (!isOwnNode || holder.nodes.stateOf(node) !== "failed" || isRecovered(holder, node)) continue
    const family = await readRelatedRuns(env.reader.client, [wait.childNo])
    if (typeof family === "string" || [...family.values()].some(hasLeftEffect)) unsafe = subject
    else waits.open(consentToRestart(wait.name), undefined, { reason: waitReasons.failure, detail: { subject } })
  }
  return unsafe
}
