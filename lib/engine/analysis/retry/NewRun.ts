/** What the new run would do with each step. `trial` is a rehearsal of the record that it would begin with. */
import type { Seed } from "../../../store/commands/retry.ts"
import type { IrreversibleAttempt, InheritedKeys } from "../../../store/inherited.ts"
import { nodeIds } from "../../../store/history.ts"
import { calleeAt } from "../../runtime/round/inheritedKeys.ts"
import { hasSucceeded } from "../../runtime/round/Nodes.ts"
import type { Round } from "../../runtime/round/Round.ts"
import { detailOf } from "../../runtime/round/Waits.ts"
import type { RetryPlan } from "./RetryPlan.ts"
import type { Obstacle, PlannedStep } from "./model.ts"

export class NewRun {
  /** The chosen node in the loaded code's plan. */
  readonly from: string | undefined

  constructor(
    readonly retryPlan: RetryPlan,
    readonly trial: Round
  ) {
    const { chosen, likelyPlaceOf } = retryPlan.source
    const item = retryPlan.itemAt(chosen)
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
    if (at === undefined) return true
    const items = retryPlan.itemsWithin(at)
    if (items.some((item) => retryPlan.isRepeated(item))) return true
    if (!isInherited) return items.length === 0
    const isSettled = retryPlan.itemAt(at) !== undefined || hasSucceeded(retried.history.nodes.get(node!))
    return !isSettled && !this.#isSkipped(this.#successorAt(at))
  }

  /** The attempt with its node in the loaded code's plan. */
  moved(attempt: IrreversibleAttempt): IrreversibleAttempt {
    const { record, round } = this.retryPlan.source
    if (attempt.round !== round.address.ordinal) return attempt
    const at = record.positions.get(attempt.node ?? "")
    return { ...attempt, node: at === undefined ? undefined : this.#successorAt(at) }
  }

  steps({ pins }: InheritedKeys, waits: Seed["waits"]): ReadonlyArray<PlannedStep> {
    const { retryPlan, trial } = this
    const { record, after, likelyPlaceOf } = retryPlan.source
    const items = new Map(record.begun.map((item) => [likelyPlaceOf(item), item]))
    const withKey = new Set(pins.map(({ node }) => node))
    const answers = new Map(waits.flatMap((wait) => (detailOf(wait).question ? [[detailOf(wait).node, wait]] : [])))
    return nodeIds(after).flatMap((id, at): ReadonlyArray<PlannedStep> => {
      const callee = calleeAt(after.nodes[at]!)
      if (!callee || this.#isSkipped(id)) return []
      const item = items.get(id)
      const dropped = item && retryPlan.dropped.get(item)
      const isKept = !withKey.has(id) && trial.history.carried.byNode.has(id)
      const effect = isKept ? "keep" : item || withKey.has(id) ? "repeat" : "new"
      const because = id === this.from && dropped !== "undone" ? "chosen" : dropped === "removed" ? undefined : dropped
      const key = effect !== "repeat" || callee.child ? undefined : withKey.has(id) ? "kept" : "new"
      const answeredBy = (isKept && answers.get(id)?.settledBy) || undefined
      return [{ id, action: callee.action, tier: after.nodes[at]!.tier, effect, because, key, answeredBy }]
    })
  }

  #isSkipped(nodeId: string | undefined): boolean {
    return nodeId !== undefined && this.trial.nodes.stateOf(nodeId) === "skipped"
  }

  #successorAt(at: number): string | undefined {
    const { before, after, positionOf, placeOf, successorOf } = this.retryPlan.source
    const [id, node, item] = [before.ids[at]!, before.nodes[at]!, this.retryPlan.itemAt(at)]
    const callee = calleeAt(node)
    if (item) return placeOf(item)
    return callee ? successorOf(id, callee) : after.nodes[positionOf(id)]?.kind === node.kind ? id : undefined
  }
}
