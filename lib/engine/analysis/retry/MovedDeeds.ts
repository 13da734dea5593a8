/** What was done inside a step or a child, and may be done again by a call that the loaded code's plan has gained. */
import type { IrreversibleAttempt } from "../../../store/inherited.ts"
import { callsThatBegin, isWorthSearching, newCalls } from "../../runtime/changedCode/newCalls.ts"
import type { Round } from "../../runtime/round/Round.ts"
import type { Fates } from "./Fates.ts"

export class MovedDeeds {
  /** Kept children are read only if so. */
  readonly mayBeInKeptChild: boolean
  readonly #repeatsOf: ReturnType<typeof callsThatBegin>
  readonly #risks: ReadonlyArray<string>
  /** The flow of each node's own child. */
  readonly #children: ReadonlyMap<string | undefined, string>

  /** `trial` is a rehearsal of the new run. */
  constructor(
    readonly fates: Fates,
    trial: Round
  ) {
    const { record, before, nodes, homes } = fates.source
    const kept = record.begun.filter((item) => fates.isKept(item))
    const settled = new Set(kept.map((item) => homes.get(item)))
    const calls = newCalls(before, nodes).filter(
      ({ nodeId }) => !settled.has(nodeId) && trial.nodes.stateOf(nodeId) !== "skipped"
    )
    this.mayBeInKeptChild = kept.some(({ child }) => child) && calls.some(isWorthSearching)
    this.#repeatsOf = callsThatBegin(calls)
    this.#risks = [...new Set(calls.flatMap(({ risk }) => risk ?? []))]
    this.#children = new Map(kept.flatMap(({ child, nodeId, action }) => (child ? [[nodeId, action]] : [])))
  }

  has({ round, node, action, state, inside, seenAt }: IrreversibleAttempt): boolean {
    const { run, round: retried } = this.fates.source
    const isElsewhere = seenAt.runId !== run.id
    if (round !== retried.address.ordinal || (inside === undefined && !isElsewhere)) return false
    const names = [action, ...(isElsewhere ? [seenAt.flow] : []), ...(state === "deleted" ? this.#risks : [])]
    return names.some((name) => this.#repeatsOf(name, this.#children.get(node)).length > 0)
  }
}
