/** What an adoption does with the loops that it keeps, and with the steps of their open items. */
import * as Effect from "effect/Effect"
import type { ChildRun } from "../../../store/queries/adoption.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import type { Round } from "../../runtime/round/Round.ts"
import { verdictAt } from "./JoinMatcher.ts"
import { itemCountsOf, type LoopMoves } from "./loops.ts"
import { type BegunWork, childIdsOf, mayBeIrreversible, readBegunWork } from "./record.ts"
import type { Reviewed } from "./review.ts"

/** A step, a child or a loop in an open item. */
interface ItemWork {
  readonly item: BegunWork
  /** The round's own loop that it is in. */
  readonly outermost: BegunWork
  readonly from: string | undefined
  /** It has none if it is left behind. */
  readonly to: string | undefined
  /** No replay will come to it, since it or its loop has lost a race, or its loop has failed. */
  readonly isLost: boolean
}

/** `children` has those of the open items too. Run it in the flow's services. */
export const placeOpenItems = Effect.fnUntraced(function* (
  reviewed: ReadonlyArray<Reviewed>,
  moves: LoopMoves,
  children: ReadonlyMap<string, ChildRun>
) {
  const work: Array<ItemWork> = []
  const verdicts: Array<WaitState> = []
  const rounds: Array<Round> = []
  const ahead = reviewed.map(({ item, to }) => ({ item, to, outermost: item, isLost: item.lostIn !== undefined }))
  for (const {
    item: { loop },
    to,
    outermost,
    isLost: hasLost
  } of ahead) {
    if (!loop || to === undefined) continue
    verdicts.push(...moves.verdictOfLoop(loop))
    for (const round of loop.items.values()) {
      const own = childIdsOf(round).flatMap((id) => (children.has(id) ? [[id, children.get(id)!] as const] : []))
      const record = readBegunWork(round, new Map(own))
      const targets = yield* moves.targetsOf(record)
      rounds.push(round)
      for (const [node, verdict] of moves.verdictsOf(record)) {
        verdicts.push({ ...verdict.join.wait, ...verdictAt(node, verdict) })
      }
      for (const item of record.begun.filter(({ nodeId }) => nodeId !== undefined)) {
        const isLost = hasLost || loop.verdict !== undefined || item.lostIn !== undefined
        const placed = { item, outermost, from: item.nodeId, to: targets.get(item), isLost }
        work.push(placed)
        ahead.push(placed)
      }
    }
  }
  return { moves, work, verdicts, rounds }
})

export type OpenItems = Effect.Success<ReturnType<typeof placeOpenItems>>

/** Adds to the review of a loop how far it has come, and what its template's changes mean for its items. */
export const withItems = ({ moves, work }: OpenItems, reviewed: Reviewed): Reviewed => {
  const { item, to } = reviewed
  if (!item.loop) return reviewed
  const left = work.filter((one) => one.outermost === item && one.to === undefined && mayBeIrreversible(one.item))
  const leftInOpenItems = [...new Set(left.map((one) => one.item.action))]
  const changes = to === undefined ? { gained: [], lost: [] } : moves.changesTo(item.loop)
  return {
    ...reviewed,
    loop: { ...itemCountsOf(item.loop), ...changes, leftInOpenItems },
    needsConsent: reviewed.needsConsent || left.length > 0
  }
}
