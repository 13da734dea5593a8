/** A deed is handed from run to run, whose plans may differ. Its node goes by what it calls, and not by address alone. */
import type { StoredPlan } from "../../../store/entries.ts"
import type { IrreversibleAttempt } from "../../../store/inherited.ts"
import { nodeIds } from "../../../store/history.ts"
import { calleeAt, Callers } from "../../runtime/round/inheritedKeys.ts"

const indexOf = (plan: StoredPlan) => {
  const callees = new Map(nodeIds(plan).map((id, at) => [id, calleeAt(plan.nodes[at]!)]))
  return { callees, callers: new Callers(callees) }
}

/** Deeds in the plans of one run. One of a round that has no plan there is left as it is. */
export class Anchors {
  readonly #indexes = new Map<number, ReturnType<typeof indexOf>>()

  constructor(readonly planOf: (round: number) => StoredPlan | undefined) {}

  /** For a deed whose node is one of these plans'. */
  tie(deed: IrreversibleAttempt): IrreversibleAttempt {
    const index = this.#indexOf(deed.round)
    if (!index) return deed
    const callee = index.callees.get(deed.node ?? "")
    return { ...deed, caller: callee && { ...callee, among: index.callers.among(callee) } }
  }

  /** For a deed that was tied to other plans. Where its node would be a guess it has none, and always needs consent. */
  find(deed: IrreversibleAttempt): IrreversibleAttempt {
    const { round, node, caller } = deed
    const index = this.#indexOf(round)
    if (!index || node === undefined) return deed
    return { ...deed, node: caller && index.callers.find({ ...caller, node }) }
  }

  #indexOf(round: number) {
    const plan = this.#indexes.has(round) ? undefined : this.planOf(round)
    if (plan) this.#indexes.set(round, indexOf(plan))
    return this.#indexes.get(round)
  }
}
