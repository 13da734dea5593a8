/** Decides what a retry keeps. Each thing that it does not keep can bring others with it, so it goes on until none does. */
import * as Effect from "effect/Effect"
import type { StoredExit } from "../../../store/entries.ts"
import { nodeIds } from "../../../store/history.ts"
import type { Begun, DecidedJoin } from "../adopt/record.ts"
import type { Because } from "./model.ts"
import { type Ended, matchSource, type Source } from "./source.ts"
import { type Deciders, type Impact, PlanTree } from "../lookAhead/PlanTree.ts"

const familyOf = ({ step, nested }: Begun) => (step ? [step, ...nested] : [])

const hasFailed = ({ result }: Begun) =>
  typeof result === "object" && (JSON.parse(result.exit) as StoredExit)._tag === "Failure"

/** Its writes are in the workspace, and there is no longer a snapshot from before them. */
const hasLeftFiles = (item: Begun) =>
  familyOf(item).some(({ attempts }) =>
    attempts.some((made) => made.state === "outcome" && made.data.ok && made.data.tier === "compensable")
  )

export interface Files {
  /** The run has files in a workspace of its own. */
  readonly exist: boolean
  /** They cannot be copied, whatever is kept of this round. */
  readonly areUnfit: boolean
}

export class Fates {
  readonly tree: PlanTree
  /** What is not kept, and why. */
  readonly dropped = new Map<Begun, Because | "removed">()
  /** The joins whose verdict stands. */
  readonly standing = new Map<number, DecidedJoin>()
  impact!: Impact
  /** The new run begins with an empty workspace. */
  rebuilds = false
  readonly #items = new Map<number, Begun>()
  readonly #failures: ReadonlySet<Begun>

  /** `undone` are the nodes whose work the operator has said does not stand. */
  constructor(
    readonly source: Source,
    readonly files: Files,
    undone: ReadonlySet<string | undefined>
  ) {
    const { before, record, matched, chosen } = source
    this.tree = new PlanTree(before)
    for (const item of record.begun) this.#items.set(this.#at(item), item)
    this.#failures = new Set(record.begun.filter(hasFailed))
    for (const { join } of matched.verdicts.values()) {
      const at = record.positions.get(join.nodeId)!
      // A race that the chosen step lost must be run again for that step to run at all.
      if (join.kind !== "Race" || !this.tree.holds(at, chosen)) this.standing.set(at, join)
    }
    for (const [at, item] of this.#items) {
      const flaw = undone.has(item.nodeId) ? "undone" : at === chosen ? "chosen" : this.#flawOf(item)
      if (flaw) this.dropped.set(item, flaw)
    }
    const extent = () => this.dropped.size - this.standing.size
    for (let known = -Infinity; extent() > known; this.#widen()) known = extent()
  }

  /** It is in the loser of a race that stays decided, so the new run never comes to it. */
  hasLost({ joins }: Begun): boolean {
    return [...joins].some(
      ([join, member]) =>
        join.kind === "Race" &&
        this.standing.has(this.source.record.positions.get(join.nodeId)!) &&
        !join.verdict.deciders.includes(member)
    )
  }

  isKept(item: Begun): boolean {
    return !this.dropped.has(item)
  }

  /** The new run may come to it, and has no record of it. */
  isRepeated(item: Begun): boolean {
    return this.dropped.has(item) && !this.hasLost(item)
  }

  /** Whether the new run takes the work of the node at this position for done. */
  keepsSuccess(position: number | undefined): boolean {
    const item = this.#items.get(position ?? -1)
    return item !== undefined && this.isKept(item) && !this.#failures.has(item) && !this.hasLost(item)
  }

  hasFailedOnRecord(position: number): boolean {
    const item = this.#items.get(position)
    return item !== undefined && this.#failures.has(item)
  }

  itemAt(position: number): Begun | undefined {
    return this.#items.get(position)
  }

  #at({ nodeId }: Begun): number {
    return this.source.record.positions.get(nodeId!)!
  }

  #flawOf(item: Begun): Because | "removed" | undefined {
    const { run, round, homes, callers } = this.source
    const hasUnwound = run.status !== "completed" && round.address.ordinal === run.round
    if (!callers.after.has(item)) return "removed"
    if (item.result === "damaged") return "damaged"
    if (!item.result) return "unfinished"
    if (hasUnwound && familyOf(item).some(({ key }) => round.history.cleanups.has(key))) return "rolled_back"
    return homes.has(item) ? undefined : "changed"
  }

  #drop(item: Begun | undefined, because: Because): void {
    if (item && !this.dropped.has(item)) this.dropped.set(item, because)
  }

  #widen(): void {
    const { tree, source } = this
    const seeds = new Set([source.chosen])
    for (const [item, because] of this.dropped) if (because !== "removed") seeds.add(this.#at(item))
    const verdicts = new Map([...this.standing].map(([at, join]) => [at, this.#decidersOf(at, join)]))
    this.impact = tree.affectedBy(seeds, verdicts)
    for (const at of this.impact.reopened) this.standing.delete(at)

    for (const at of this.impact.downstream) this.#drop(this.#items.get(at), "dependent")
    for (const item of this.#failures) if (!this.#isRecovered(this.#at(item))) this.#drop(item, "failed")
    for (const join of source.record.joins) if (join.kind === "Race") this.#reopen(join)
    this.#followNewPlan()
    this.#clearWorkspace()
  }

  #decidersOf(at: number, { verdict }: DecidedJoin): Deciders {
    const { nodes } = this.source.before
    return new Set(
      this.tree.children[at]!.filter((child) => verdict.deciders.includes(nodes[child]!.name ?? nodes[child]!.role!))
    )
  }

  /** Whether the run got over this failure in a way that the retry keeps. Any other would only end the new run too. */
  #isRecovered(failed: number): boolean {
    const { before, round } = this.source
    const stateAt = (at: number) => round.history.nodes.get(before.ids[at]!)
    for (let at = failed, parent; (parent = before.nodes[at]!.parent) !== undefined; at = parent) {
      const { kind } = before.nodes[parent]!
      if (kind === "Race") {
        const join = this.standing.get(parent)
        if (!join) return false
        if (!this.#decidersOf(parent, join).has(at) || stateAt(parent) !== "failed") return true
      } else if (kind === "Catch" && before.nodes[at]!.role === "protected") {
        const arm = this.tree.children[parent]![1]!
        if (this.impact.affected.has(at)) return false
        const hasBegun = (node: number) => this.#items.has(node) || (stateAt(node) ?? "skipped") !== "skipped"
        if (![...this.tree.within(arm)].some(hasBegun)) continue
        if (stateAt(parent) !== "failed" || this.impact.affected.has(arm)) return true
      }
    }
    return false
  }

  /** A member that is kept whole would win at once, so its last step runs again. A quorum keeps its other votes. */
  #reopen(join: DecidedJoin): void {
    const { record, chosen } = this.source
    const at = record.positions.get(join.nodeId)!
    if (this.standing.has(at) || !this.impact.affected.has(at)) return
    const deciders = this.#decidersOf(at, join)
    const members = this.tree.children[at]!
    const hasChosenLost = members.some((member) => !deciders.has(member) && this.tree.holds(member, chosen))
    for (const member of members) {
      if (this.impact.affected.has(member) || (deciders.has(member) && !hasChosenLost)) continue
      const last = [...this.tree.within(member)].find((node) => this.#items.has(node))
      this.#drop(this.#items.get(last ?? -1), "race")
    }
  }

  /** The loaded code may have put a kept step behind one that is done again. */
  #followNewPlan(): void {
    const { before, after, homes, positionOf, likelyPlaceOf } = this.source
    if (JSON.stringify([before.ids, before.edges]) === JSON.stringify([nodeIds(after), after.edges])) return
    const redone = [...this.dropped].filter(
      ([item, because]) => because === "chosen" || (item.result !== undefined && !this.hasLost(item))
    )
    const places = redone.flatMap(([item]) => likelyPlaceOf(item) ?? [])
    const { downstream } = new PlanTree(after).affectedBy(new Set(places.map(positionOf)))
    for (const [item, home] of homes) if (downstream.has(positionOf(home))) this.#drop(item, "dependent")
  }

  /** A compensable step must not meet its own writes. Without them, every step that used the workspace runs again. */
  #clearWorkspace(): void {
    const { exist, areUnfit } = this.files
    this.rebuilds =
      exist && (areUnfit || [...this.dropped.keys()].some((item) => this.isRepeated(item) && hasLeftFiles(item)))
    if (!this.rebuilds) return
    for (const [at, item] of this.#items) {
      const { writes = [] } = (this.source.before.nodes[at]!.effects ?? {}) as { writes?: ReadonlyArray<unknown> }
      const attempts = familyOf(item).flatMap((step) => step.attempts)
      const hasUsed = attempts.some(({ data }) => data.tier === "compensable" || "files" in data)
      if (item.step && (hasUsed || writes.length > 0)) this.#drop(item, "workspace")
    }
  }
}

/** What is kept of a race that is run again must be matched anew, and that may reopen another. */
export const decideFates = Effect.fnUntraced(function* (ended: Ended, files: Files, undone: ReadonlySet<string>) {
  const reopened = new Set<DecidedJoin>()
  while (true) {
    const fates = new Fates(yield* matchSource(ended, reopened), files, undone)
    const more = fates.source.record.begun.flatMap((item) => (item.lostIn && !fates.hasLost(item) ? item.lostIn : []))
    if (more.length === 0) return fates
    for (const race of more) reopened.add(race)
  }
})
