/**
 * Decides what a retry keeps. Say it goes back to `quote`. Then `pay`, which read the quote, runs again too, and so
 * does whatever came after `pay`. Steps are dropped in this way until no more follow.
 */
import * as Effect from "effect/Effect"
import { lineOf, nodeIds } from "../../../store/history.ts"
import { isAmongRanges } from "../../../store/loops/model.ts"
import { type BegunWork, type DecidedJoin, hasFailed, lostRaceAmong, stepsOf } from "../adopt/record.ts"
import { isProtected, isRace } from "../lookAhead/nodeKinds.ts"
import { type Deciders, PlanTree } from "../lookAhead/PlanTree.ts"
import { hasChosenWholeLoop, mayHaveRolledBack } from "./loopRules.ts"
import { type EndedRound, matchSource, type Source } from "./source.ts"

/** Why something that the first run had begun is not kept. */
type Because =
  | "chosen"
  | "dependent"
  | "unfinished"
  | "failed"
  | "rolled_back"
  | "undone"
  | "after_undone"
  | "damaged"
  | "changed"
  | "race"
  | "workspace"

/** Its writes are in the workspace, and there is no longer a snapshot from before them. */
const hasLeftFiles = (item: BegunWork) =>
  item.loop?.calls.some(({ tier }) => tier === "compensable") ||
  stepsOf(item).some(({ attempts }) =>
    attempts.some((made) => made.state === "outcome" && made.data.ok && made.data.tier === "compensable")
  )

export interface Files {
  /** The run has files in a workspace of its own. */
  readonly exist: boolean
  /** They cannot be copied, whatever is kept of this round. */
  readonly areUnfit: boolean
}

/** The work that does not stand. */
export interface Undone {
  /** The nodes that a catch arm may have undone, and that the operator says it did. All that follows them runs again. */
  readonly byCatch: ReadonlySet<string | undefined>
  /** Whether the node's own undo has run, or was dealt with by hand. What follows is kept, unless it reads the result. */
  readonly byUndo: (nodeId: string | undefined) => boolean
  /** The indexes of a loop's items in which an undo has run. */
  readonly inItems: (loopId: string) => ReadonlyArray<number>
  /** The retry has gone back to an earlier round for such a node, and nobody has chosen it. */
  readonly isChosenForUndo: boolean
}

export class RetryPlan {
  readonly tree: PlanTree
  /** What is not kept, and why. */
  readonly dropped = new Map<BegunWork, Because | "removed">()
  /** The joins that stay decided, by position. */
  readonly keptVerdicts = new Map<number, DecidedJoin>()
  impact!: ReturnType<PlanTree["affectedBy"]>
  /** The new run begins with an empty workspace. */
  rebuilds = false
  /** What each node had begun, by position. */
  readonly items = new Map<number, BegunWork>()
  readonly failures: ReadonlySet<BegunWork>
  /** The loops that keep none of their items. Any other that is dropped goes on from where it was. */
  readonly #restarted = new Set<BegunWork>()

  /** What runs again because of an undo. */
  readonly #redone = new Set<BegunWork>()
  /** The positions behind an undone step. A rehearsal stops at that step, so it cannot check a question among them. */
  #afterUndone: ReadonlySet<number> = new Set()

  /** With `keepsFailures`, it plans an item whose failure the new run is to recover from, as the first one did. */
  constructor(
    readonly source: Source,
    readonly files: Files,
    readonly undone: Undone,
    readonly keepsFailures = false
  ) {
    const { before, record, matched, chosen } = source
    this.tree = new PlanTree(before)
    for (const item of record.begun) this.items.set(this.#at(item), item)
    this.failures = new Set(record.begun.filter(hasFailed))
    for (const { join } of matched.verdicts.values()) {
      const at = this.#at(join)
      // A race that the chosen step lost must be run again for that step to run at all.
      if (!isRace(join) || !this.tree.holds(at, chosen)) this.keptVerdicts.set(at, join)
    }
    this.#dropUndone()
    for (const [at, item] of this.items) {
      if (this.#redone.has(item)) continue
      const flaw = undone.byCatch.has(item.nodeId) ? "undone" : at === chosen ? "chosen" : this.#whyNotKept(item)
      const ofLoop = item.loop && flaw !== "undone" ? this.#whyRestarted(item, at) : undefined
      if (item.loop && (ofLoop || flaw === "undone")) this.#restarted.add(item)
      if (ofLoop ?? flaw) this.dropped.set(item, ofLoop ?? flaw!)
    }
    const extent = () => this.dropped.size + this.#restarted.size - this.keptVerdicts.size
    for (let known = -Infinity; extent() > known; this.#dropDependents()) known = extent()
  }

  /** It is in the loser of a race that stays decided, so the new run never comes to it. */
  hasLost({ joins }: BegunWork): boolean {
    return lostRaceAmong([...joins].filter(([join]) => this.keptVerdicts.has(this.#at(join)))) !== undefined
  }

  get kept(): ReadonlyArray<BegunWork> {
    return this.source.record.begun.filter((item) => this.isKept(item))
  }

  isKept(item: BegunWork): boolean {
    return !this.dropped.has(item)
  }

  /** It is a loop that keeps its finished items, and runs the others. */
  goesOn(item: BegunWork): boolean {
    return item.loop !== undefined && this.dropped.has(item) && !this.#restarted.has(item) && !this.hasLost(item)
  }

  /** The new run may come to it, and has no record of it. */
  isRepeated(item: BegunWork): boolean {
    return this.dropped.has(item) && !this.hasLost(item) && !this.goesOn(item)
  }

  /** Whether the new run takes the work of the node at this position for done. */
  keepsSuccess(position: number | undefined): boolean {
    const item = this.items.get(position ?? -1)
    if (item && this.goesOn(item)) return true
    return item !== undefined && this.isKept(item) && !this.failures.has(item) && !this.hasLost(item)
  }

  /** What the nodes of a subtree had begun, from its last node backwards. */
  itemsWithin(top: number): ReadonlyArray<BegunWork> {
    return [...this.tree.within(top)].flatMap((at) => this.items.get(at) ?? [])
  }

  #at({ nodeId }: BegunWork | DecidedJoin): number {
    return this.source.record.positions.get(nodeId!)!
  }

  /** The begun loop whose template has the node at this position. */
  #loopAround(position: number): BegunWork | undefined {
    const { before, round } = this.source
    if (round.loops.size === 0) return undefined
    const templates = [...lineOf(before, position)].filter((at) => before.nodes[at]!.role === "each")
    return templates.map((at) => this.items.get(before.nodes[at]!.parent!)).find(Boolean)
  }

  get #hasUnwound(): boolean {
    const { run, round } = this.source
    return run.status !== "completed" && round.address.ordinal === run.round
  }

  #whyRestarted(item: BegunWork, at: number): Because | "removed" | undefined {
    const { source } = this
    if (at === source.chosen && hasChosenWholeLoop(source, item)) return "chosen"
    if (!source.callers.after.has(item)) return "removed"
    if (this.#hasUnwound && mayHaveRolledBack(source, item)) return "rolled_back"
    return source.targets.has(item) ? undefined : "changed"
  }

  #whyNotKept(item: BegunWork): Because | "removed" | undefined {
    const { round, targets, uncheckedQuestions, callers } = this.source
    const hasUnwound = this.#hasUnwound
    if (!callers.after.has(item)) return "removed"
    if (item.result === "damaged") return "damaged"
    if (!item.result) return "unfinished"
    if (hasUnwound && stepsOf(item).some(({ key }) => round.history.cleanups.has(key))) return "rolled_back"
    if (targets.has(item)) return undefined
    return uncheckedQuestions.has(item) && this.#afterUndone.has(this.#at(item)) ? "after_undone" : "changed"
  }

  #dropUndone(): void {
    // An open item runs its own undone steps again. A finished one cannot, so its whole loop does.
    const hasUndoneItem = ({ loop, nodeId }: BegunWork) =>
      loop && this.undone.inItems(nodeId!).some((index) => isAmongRanges(loop.recorded.progress.finished, index))
    const undone = [...this.items].filter(([, item]) => this.undone.byUndo(item.nodeId) || hasUndoneItem(item))
    if (undone.length === 0) return
    for (const [, item] of undone) this.#drop(item, "undone")
    const positions = new Set(undone.map(([at]) => at))
    this.#afterUndone = this.tree.affectedBy(positions).downstream
    for (const at of this.tree.readersOf(positions)) {
      const item = this.items.get(at)
      this.#drop(this.#loopAround(at), "dependent")
      const isOnlyReader = item && at !== this.source.chosen && !this.failures.has(item) && !this.#whyNotKept(item)
      if (isOnlyReader && !this.undone.byCatch.has(item.nodeId)) this.#drop(item, "dependent")
    }
    for (const item of this.dropped.keys()) this.#redone.add(item)
  }

  #drop(item: BegunWork | undefined, because: Because): void {
    if (!item) return
    const restarts = item.loop !== undefined && because !== "failed" && !this.#restarted.has(item)
    if (restarts) this.#restarted.add(item)
    if (restarts || !this.dropped.has(item)) this.dropped.set(item, because)
  }

  #dropDependents(): void {
    const { tree, source } = this
    const seeds = new Set(this.undone.isChosenForUndo ? [] : [source.chosen])
    for (const [item, because] of this.dropped) {
      if (because !== "removed" && !this.#redone.has(item)) seeds.add(this.#at(item))
    }
    const verdicts = new Map([...this.keptVerdicts].map(([at, join]) => [at, this.#decidersOf(at, join)]))
    this.impact = tree.affectedBy(seeds, verdicts)
    for (const at of this.impact.reopened) this.keptVerdicts.delete(at)

    for (const at of this.impact.downstream) this.#drop(this.items.get(at) ?? this.#loopAround(at), "dependent")
    for (const item of this.failures) if (!this.#isRecovered(this.#at(item))) this.#drop(item, "failed")
    for (const join of source.record.joins) if (isRace(join)) this.#reopen(join)
    this.#followNewPlan()
    this.#clearWorkspace()
  }

  #decidersOf(at: number, { verdict }: DecidedJoin): Deciders {
    const { nodes } = this.source.before
    return new Set(
      this.tree.children[at]!.filter((child) => verdict.deciders.includes(nodes[child]!.name ?? nodes[child]!.role!))
    )
  }

  /**
   * Whether a catch or a race got the run past this failure, and would do so again in the retry. Any other failure must
   * not be kept, since it would end the new run too.
   */
  #isRecovered(failed: number): boolean {
    if (this.keepsFailures) return true
    const { before, round } = this.source
    const stateAt = (at: number) => round.history.nodes.get(before.ids[at]!)
    for (let at = failed, parent; (parent = before.nodes[at]!.parent) !== undefined; at = parent) {
      if (isRace(before.nodes[parent]!)) {
        const join = this.keptVerdicts.get(parent)
        if (!join) return false
        if (!this.#decidersOf(parent, join).has(at) || stateAt(parent) !== "failed") return true
      } else if (isProtected(before.nodes[at]!)) {
        const arm = this.tree.children[parent]![1]!
        if (this.impact.affected.has(at)) return false
        const hasBegun = (node: number) => this.items.has(node) || (stateAt(node) ?? "skipped") !== "skipped"
        if (![...this.tree.within(arm)].some(hasBegun)) continue
        if (stateAt(parent) !== "failed" || this.impact.affected.has(arm)) return true
      }
    }
    return false
  }

  /**
   * In a race that is run again, a member that is kept whole would win at once. So its last step runs again. The
   * winners of a quorum are kept, unless the chosen step is among its losers.
   */
  #reopen(join: DecidedJoin): void {
    const { chosen } = this.source
    const at = this.#at(join)
    if (this.keptVerdicts.has(at) || !this.impact.affected.has(at)) return
    const deciders = this.#decidersOf(at, join)
    const members = this.tree.children[at]!
    const hasChosenLost = members.some((member) => !deciders.has(member) && this.tree.holds(member, chosen))
    for (const member of members) {
      if (this.impact.affected.has(member) || (deciders.has(member) && !hasChosenLost)) continue
      this.#drop(this.itemsWithin(member)[0], "race")
    }
  }

  /** The loaded code may have put a kept step behind one that is done again. */
  #followNewPlan(): void {
    const { before, after, targets, positionOf, likelyPlaceOf } = this.source
    if (JSON.stringify([before.ids, before.edges]) === JSON.stringify([nodeIds(after), after.edges])) return
    const redone = [...this.dropped].filter(
      ([item, because]) =>
        because === "chosen" || (item.result !== undefined && !this.hasLost(item) && !this.#redone.has(item))
    )
    const places = redone.flatMap(([item]) => likelyPlaceOf(item) ?? [])
    const { downstream } = new PlanTree(after).affectedBy(new Set(places.map(positionOf)))
    for (const [item, target] of targets) if (downstream.has(positionOf(target))) this.#drop(item, "dependent")
  }

  /**
   * A compensable step that runs again must not find the files that it wrote the first time. The new run then begins
   * with an empty workspace, so every step that used the workspace runs again.
   */
  #clearWorkspace(): void {
    const { exist, areUnfit } = this.files
    this.rebuilds =
      exist && (areUnfit || [...this.dropped.keys()].some((item) => this.isRepeated(item) && hasLeftFiles(item)))
    if (!this.rebuilds) return
    for (const [at, item] of this.items) {
      const { writes = [] } = (this.source.before.nodes[at]!.effects ?? {}) as { writes?: ReadonlyArray<unknown> }
      const attempts = stepsOf(item).flatMap((step) => step.attempts)
      const hasUsed = attempts.some(({ data }) => data.tier === "compensable" || "files" in data)
      // The finished items of a loop are not read, so any of them may have used it.
      if (item.loop || (item.step && (hasUsed || writes.length > 0))) this.#drop(item, "workspace")
    }
  }
}

/** When a race is to be run again, the steps of its losers must be matched anew, and that may reopen another race. */
export const planRetry = Effect.fnUntraced(function* (ended: EndedRound, files: Files, undone: Undone) {
  const reopened = new Set<DecidedJoin>()
  while (true) {
    const retryPlan = new RetryPlan(yield* matchSource(ended, reopened), files, undone)
    const more = retryPlan.source.record.begun.flatMap((item) =>
      item.lostIn && !retryPlan.hasLost(item) ? item.lostIn : []
    )
    if (more.length === 0) return retryPlan
    for (const race of more) reopened.add(race)
  }
})
