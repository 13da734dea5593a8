/** The completed waits that a retry keeps: answers, signals, children's results and the verdicts of joins. */
import { templateSegment } from "../../../plan/itemIds.ts"
import type { Seed } from "../../../store/commands/retry.ts"
import type { WaitDetail } from "../../../store/entries.ts"
import { lastAttempt } from "../../../store/history.ts"
import type { WaitRow } from "../../../store/queries/runs.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { findSettledInItem, findSettledWaits } from "../../../store/queries/retry.ts"
import { addressIn } from "../../runtime/questions/RoundQuestions.ts"
import { detailOf } from "../../runtime/round/Waits.ts"
import { verdictAt } from "../adopt/JoinMatcher.ts"
import { type BegunWork, wasUnderWay } from "../adopt/record.ts"
import { questionsAskedBy } from "../adopt/transfer.ts"
import { isUnusedSignal } from "../recorded.ts"
import type { KeptLoops } from "./KeptLoops.ts"
import type { RetryPlan } from "./RetryPlan.ts"

type Kept = Seed["waits"][number]

/** A wait with no reason is not listed anywhere, so a copied answer does not show in the inbox twice. */
const unlisted = { state: "done", reason: null, wakeAt: null, dueAt: null, openedAt: null, detail: null }

const copyOf = (
  { name, childNo, exit, settledAt, settledRank, loopNo, itemNo }: WaitState,
  settledBy: string | null
): Kept => {
  return { ...unlisted, name, childNo, exit, settledAt, settledRank, settledBy, loopNo, itemNo }
}

/** `settled` has the round's own waits first, and then the signals of later rounds. */
const keptWaits = (retryPlan: RetryPlan, settled: ReadonlyArray<WaitRow>): ReadonlyArray<Kept> => {
  const { record, targets, matched, round } = retryPlan.source
  const items = new Map(record.begun.map((item) => [item.nodeId, item]))
  const targetOf = (node: string | undefined) => {
    const item = items.get(node)
    return item && retryPlan.isKept(item) ? targets.get(item) : undefined
  }
  const again = record.begun.filter((item) => retryPlan.isRepeated(item))
  const askedAgain = new Set(again.flatMap(questionsAskedBy))
  const anyWasBusy = (some: ReadonlyArray<BegunWork>, at: number) =>
    some.some(({ step }) => step && wasUnderWay(step, at))

  /** A callback that no step has used. If its token is given out again, the retry waits for the new reply instead. */
  const isUnusedCallback = (wait: WaitRow) => {
    const { node, issuers = round.history.opening.strict || node === undefined ? [] : [node] } = detailOf(wait)
    const isFromOutside = wait.settledRank! > 0 && wait.childNo === null && !/^(WaitFor|DurableClock)\//.test(wait.name)
    const waiter = items.get(node)?.step
    const wasUsed = wait.openedAt !== null && waiter !== undefined && lastAttempt(waiter).state === "outcome"
    return isFromOutside && !wasUsed && issuers.every((issuer) => targetOf(issuer) !== undefined)
  }

  const keep = (wait: WaitRow): Kept | undefined => {
    const { node, readers, token: _, ...rest } = detailOf(wait)
    const copy = (detail: WaitDetail) => ({ ...copyOf(wait, wait.settledBy), detail: JSON.stringify(detail) })
    if (isUnusedSignal(wait)) return copy({})
    if (wait.round !== round.address.ordinal || /^(Join|Former|Consent|Park|Retry)\//.test(wait.name)) return undefined
    const detail = { ...rest, node: targetOf(node), issuers: rest.issuers?.flatMap((issuer) => targetOf(issuer) ?? []) }
    if (isUnusedCallback(wait)) return copy(detail)
    // Two equal calls may share their answer. The one that is asked again must not find it.
    if (askedAgain.has(addressIn(wait)!)) {
      return detail.node && rest.question ? { ...copy(detail), name: `Former/kept/${wait.name}` } : undefined
    }
    if (readers && !rest.question) {
      const isWanted = readers.some((reader) =>
        again.some(({ nodeId, loop }) => reader === nodeId || (loop && reader.startsWith(nodeId + templateSegment)))
      )
      return isWanted ? undefined : copy({ ...detail, readers: readers.map((reader) => targetOf(reader) ?? "") })
    }
    // A kept step does not come back to the runs that it awaited, so those may have been deleted.
    if (wait.childNo !== null && !round.childExits.has(wait.childNo)) return undefined
    if (node !== undefined) return detail.node === undefined ? undefined : copy(detail)
    // A step completed it from inside its code. Only the time says which, so no repeated step may have been running.
    const isOfKept = anyWasBusy(record.begun, wait.settledAt!) && !anyWasBusy(again, wait.settledAt!)
    return isOfKept ? copy(detail) : undefined
  }

  const kept = new Map<string, Kept>()
  for (const wait of settled) {
    const copy = keep(wait)
    if (copy && !kept.has(copy.name)) kept.set(copy.name, copy)
  }
  const standing = new Set(retryPlan.keptVerdicts.values())
  const verdicts = [...matched.verdicts].flatMap(([node, verdict]) =>
    standing.has(verdict.join) ? [{ ...copyOf(verdict.join.wait, null), ...verdictAt(node, verdict) }] : []
  )
  return [...kept.values(), ...verdicts]
}

/** Those of the round and of its open items. */
export const readKeptWaits = async ({ plans, loops, moves, top }: KeptLoops): Promise<ReadonlyArray<Kept>> => {
  const { env, address } = top.source.round
  const at = [env.reader.client, address.lease.runNo, address.ordinal] as const
  const failures = loops.flatMap(({ holder, work, loop }) => (holder.goesOn(work) ? [] : moves.verdictOfLoop(loop)))
  const kept = [failures.map((verdict) => copyOf(verdict, null))]
  for (const plan of plans) {
    const item = plan.source.round.place
    kept.push([...keptWaits(plan, await (item ? findSettledInItem(...at, item) : findSettledWaits(...at)))])
  }
  return [...new Map(kept.flat().map((wait) => [wait.name, wait])).values()]
}
