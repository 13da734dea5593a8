/** What the new run would do with each step. `trial` is a rehearsal of the record that it would begin with. */
import type { Seed } from "../../../store/commands/retry.ts"
import { isInUndo, nodeIds } from "../../../store/history.ts"
import type { InheritedKeys, IrreversibleAttempt } from "../../../store/inherited.ts"
import { outermostLoopAt } from "../../../store/loops/planned.ts"
import { callsThatBegin, isWorthSearching, newCalls } from "../../runtime/changedCode/newCalls.ts"
import { calleeAt } from "../../runtime/round/inheritedKeys.ts"
import { hasSucceeded } from "../../runtime/round/Nodes.ts"
import type { Round } from "../../runtime/round/Round.ts"
import { detailOf } from "../../runtime/round/Waits.ts"
import type { BegunWork } from "../adopt/record.ts"
import { PlanTree } from "../lookAhead/PlanTree.ts"
import type { KeptLoops } from "./KeptLoops.ts"
import type { RetryPlan } from "./RetryPlan.ts"

export interface Obstacle {
  readonly code: "would_fail" | "not_reached" | "still_unfit" | "workspace_lost"
  readonly message: string
}

export class NewRun {
  /** The chosen node in the loaded code's plan. */
  readonly from: string | undefined
  readonly retryPlan: RetryPlan

  constructor(
    readonly kept: KeptLoops,
    readonly trial: Round
  ) {
    const retryPlan = (this.retryPlan = kept.top)
    const { chosen, likelyPlaceOf } = retryPlan.source
    const item = retryPlan.items.get(chosen)
    this.from = item ? likelyPlaceOf(item) : this.#successorAt(chosen)
  }

  /** Why the retry would be of no use. */
  get obstacle(): Obstacle | undefined {
    const { seen } = this.trial.nodes
    if (seen[this.retryPlan.source.after.nodes.length - 1] === "failed") {
      const message =
        "With what it keeps, the new run would fail again at once. Mend the code, or choose an earlier step."
      return { code: "would_fail", message }
    }
    const message = "With what it keeps, the new run would not come to this step. Choose the step that decides that."
    return this.#isSkipped(this.from) ? { code: "not_reached", message } : undefined
  }

  /** Whether the new run may do this again. One that is `inherited` was done by a run before the one that is retried. */
  mayRepeat({ round, node }: IrreversibleAttempt, isInherited: boolean): boolean {
    const { retryPlan } = this
    const { record, round: retried } = retryPlan.source
    if (round !== retried.address.ordinal) return round > retried.address.ordinal
    const at = record.positions.get(node ?? "")
    if (at === undefined) return node === undefined || this.kept.mayRepeat(node)
    const items = retryPlan.itemsWithin(at)
    if (items.some((item) => retryPlan.isRepeated(item))) return true
    if (!isInherited) return items.length === 0
    const isSettled = retryPlan.items.has(at) || hasSucceeded(retried.history.nodes.get(node!))
    return !isSettled && !this.#isSkipped(this.#successorAt(at))
  }

  /** The attempt with its node in the loaded code's plan. */
  moved(attempt: IrreversibleAttempt): IrreversibleAttempt {
    const { record, round } = this.retryPlan.source
    if (attempt.round !== round.address.ordinal) return attempt
    const at = record.positions.get(attempt.node ?? "")
    return { ...attempt, node: at === undefined ? this.kept.moves.move(attempt.node) : this.#successorAt(at) }
  }

  /** The steps, children and loops of the new run's plan. A `new` one had not begun. */
  steps({ pins }: InheritedKeys, waits: Seed["waits"]) {
    const { retryPlan, trial } = this
    const { record, after, likelyPlaceOf } = retryPlan.source
    const items = new Map(record.begun.map((item) => [likelyPlaceOf(item), item]))
    const withKey = new Set(pins.map(({ node }) => node))
    const answers = new Map(waits.flatMap((wait) => (detailOf(wait).question ? [[detailOf(wait).node, wait]] : [])))
    return nodeIds(after).flatMap((id, at) => {
      const callee = calleeAt(after.nodes[at]!)
      const isInLoop = outermostLoopAt(after, at) !== undefined
      if (!callee || isInLoop || this.#isSkipped(id) || isInUndo(after, at)) return []
      const item = items.get(id)
      const dropped = item && retryPlan.dropped.get(item)
      const isKept = !withKey.has(id) && !(item && retryPlan.goesOn(item)) && trial.history.carried.byNode.has(id)
      const effect = isKept ? "keep" : item || withKey.has(id) ? "repeat" : "new"
      const because = id === this.from && dropped !== "undone" ? "chosen" : dropped === "removed" ? undefined : dropped
      const key = effect !== "repeat" || callee.child || item?.loop ? undefined : withKey.has(id) ? "kept" : "new"
      const answeredBy = (isKept && answers.get(id)?.settledBy) || undefined
      const { kind, tier } = after.nodes[at]!
      const ofLoop = kind === "ForEach" ? this.#ofLoop(at, item) : { items: undefined }
      return [{ id, action: callee.action, tier, effect, because, key, answeredBy, ...ofLoop } as const]
    })
  }

  /** A loop cannot be undone if any of its steps cannot. One that starts over keeps none of its items. */
  #ofLoop(position: number, item: BegunWork | undefined) {
    const { after } = this.retryPlan.source
    const tree = new PlanTree(after)
    const isGrave = [...tree.within(tree.children[position]![1]!)].some(
      (at) => after.nodes[at]!.tier === "irreversible"
    )
    const { finished = 0, open = 0 } = this.kept.countsAt(item?.nodeId) ?? {}
    const items = item?.loop && { total: item.loop.recorded.total, kept: finished, open }
    return { tier: isGrave ? ("irreversible" as const) : undefined, items }
  }

  #isSkipped(nodeId: string | undefined): boolean {
    return nodeId !== undefined && this.trial.nodes.stateOf(nodeId) === "skipped"
  }

  #successorAt(at: number): string | undefined {
    const { before, after, positionOf, placeOf, successorOf } = this.retryPlan.source
    const [id, node, item] = [before.ids[at]!, before.nodes[at]!, this.retryPlan.items.get(at)]
    const callee = calleeAt(node)
    if (item) return placeOf(item)
    return callee ? successorOf(id, callee) : after.nodes[positionOf(id)]?.kind === node.kind ? id : undefined
  }
}

/**
 * Say a kept step paid from inside its own code, and a deploy has since given `pay` a node of its own. The new run
 * keeps the step, and would pay again at that node. This finds such attempts, so that they need consent.
 */
export const movedAttempts = ({ retryPlan, trial }: NewRun) => {
  const { run, round: retried, before, nodes, targets } = retryPlan.source
  const { kept } = retryPlan
  const settled = new Set(kept.map((item) => targets.get(item)))
  const calls = newCalls(before, nodes).filter(
    ({ nodeId }) => !settled.has(nodeId) && trial.nodes.stateOf(nodeId) !== "skipped"
  )
  const repeatsOf = callsThatBegin(calls)
  const risks = [...new Set(calls.flatMap(({ risk }) => risk ?? []))]
  const childFlowAt = new Map(kept.flatMap(({ child, nodeId, action }) => (child ? [[nodeId, action]] : [])))
  return {
    /** The records of kept children are read only if so. */
    mayBeInKeptChild: childFlowAt.size > 0 && calls.some(isWorthSearching),
    has: ({ round, node, action, state, inside, seenAt }: IrreversibleAttempt): boolean => {
      const isElsewhere = seenAt.runId !== run.id
      if (round !== retried.address.ordinal || (inside === undefined && !isElsewhere)) return false
      const names = [action, ...(isElsewhere ? [seenAt.flow] : []), ...(state === "deleted" ? risks : [])]
      return names.some((name) => repeatsOf(name, childFlowAt.get(node)).length > 0)
    }
  }
}
