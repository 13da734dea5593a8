/** The completed waits that a retry keeps: answers, signals, children's results and the verdicts of joins. */
import { joinDigest, memberName, verdictName } from "../../../flow/interpreter/verdict.ts"
import type { Seed } from "../../../store/commands/retry.ts"
import type { WaitDetail } from "../../../store/entries.ts"
import { lastAttempt } from "../../../store/history.ts"
import type { WaitRow } from "../../../store/queries/runs.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { type Begun, wasUnderWay } from "../adopt/record.ts"
import { questionsOf } from "../adopt/transfer.ts"
import { successText } from "../../values/exits.ts"
import { addressIn } from "../../runtime/questions/RoundQuestions.ts"
import { detailOf } from "../../runtime/round/Waits.ts"
import { isUnusedSignal } from "../recorded.ts"
import type { Fates } from "./Fates.ts"

type Kept = Seed["waits"][number]

/** With no reason a wait is not listed, so an answer is not in the inbox twice. */
const unlisted = { state: "done", reason: null, wakeAt: null, dueAt: null, openedAt: null, detail: null }

const copyOf = ({ name, childNo, exit, settledAt, settledRank }: WaitState, settledBy: string | null): Kept => {
  return { ...unlisted, name, childNo, exit, settledAt, settledRank, settledBy }
}

/** `settled` has the round's own waits first, and then the signals of later rounds. */
export const keptWaits = (fates: Fates, settled: ReadonlyArray<WaitRow>): ReadonlyArray<Kept> => {
  const { record, homes, matched, round } = fates.source
  const items = new Map(record.begun.map((item) => [item.nodeId, item]))
  const homeOf = (node: string | undefined) => {
    const item = items.get(node)
    return item && fates.isKept(item) ? homes.get(item) : undefined
  }
  const again = record.begun.filter((item) => fates.isRepeated(item))
  const askedAgain = new Set(again.flatMap(questionsOf))
  const anyWasBusy = (some: ReadonlyArray<Begun>, at: number) => some.some(({ step }) => step && wasUnderWay(step, at))

  /** A callback that no step has used. If its token is given out again, the retry waits for the new reply instead. */
  const isUnusedCallback = (wait: WaitRow) => {
    const { node, issuers = round.history.opening.strict || node === undefined ? [] : [node] } = detailOf(wait)
    const isFromOutside = wait.settledRank! > 0 && wait.childNo === null && !/^(WaitFor|DurableClock)\//.test(wait.name)
    const waiter = items.get(node)?.step
    const wasUsed = wait.openedAt !== null && waiter !== undefined && lastAttempt(waiter).state === "outcome"
    return isFromOutside && !wasUsed && issuers.every((issuer) => homeOf(issuer) !== undefined)
  }

  const keep = (wait: WaitRow): Kept | undefined => {
    const { node, readers, token: _, ...rest } = detailOf(wait)
    const copy = (detail: WaitDetail) => ({ ...copyOf(wait, wait.settledBy), detail: JSON.stringify(detail) })
    if (isUnusedSignal(wait)) return copy({})
    if (wait.round !== round.address.ordinal || /^(Join|Former|Consent|Park|Retry)\//.test(wait.name)) return undefined
    const detail = { ...rest, node: homeOf(node), issuers: rest.issuers?.flatMap((issuer) => homeOf(issuer) ?? []) }
    if (isUnusedCallback(wait)) return copy(detail)
    // Two equal calls may share their answer. The one that is asked again must not find it.
    if (askedAgain.has(addressIn(wait)!)) {
      return detail.node && rest.question ? { ...copy(detail), name: `Former/kept/${wait.name}` } : undefined
    }
    if (readers && !rest.question) {
      const isWanted = readers.some((reader) => items.has(reader) && fates.isRepeated(items.get(reader)!))
      return isWanted ? undefined : copy({ ...detail, readers: readers.map((reader) => homeOf(reader) ?? "") })
    }
    // A kept step does not come back to the runs that it awaited, so those may have been deleted.
    if (wait.childNo !== null && !round.childExits.has(wait.childNo)) return undefined
    if (node !== undefined) return detail.node === undefined ? undefined : copy(detail)
    // Some step completed it from inside, and only the time says which.
    const isOfKept = anyWasBusy(record.begun, wait.settledAt!) && !anyWasBusy(again, wait.settledAt!)
    return isOfKept ? copy(detail) : undefined
  }

  const kept = new Map<string, Kept>()
  for (const wait of settled) {
    const copy = keep(wait)
    if (copy && !kept.has(copy.name)) kept.set(copy.name, copy)
  }
  const standing = new Set(fates.standing.values())
  const verdicts = [...matched.verdicts].flatMap(([node, { join, deciders }]) => {
    if (!standing.has(join)) return []
    const exit = successText("A verdict", { join: joinDigest(node), deciders: deciders.map(memberName) })
    return [{ ...copyOf(join.wait, null), name: verdictName(node.id), exit }]
  })
  return [...kept.values(), ...verdicts]
}
