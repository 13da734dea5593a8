/**
 * One round of a run, in memory: what its journal held when it was opened, and what has happened since. Each open item
 * of a loop is a small `Round` of its own, with its own steps and node states, and is dropped once it has finished.
 */
import * as Context from "effect/Context"
import * as Latch from "effect/Latch"
import * as Scope from "effect/Scope"
import type { AnyWithProps } from "../../../flow/Action/model.ts"
import { isInLoop } from "../../../plan/itemIds.ts"
import { assignNodes } from "../../../store/carried.ts"
import type { QuarantineCause, QuarantineDetail } from "../../../store/entries.ts"
import { type Attempt, foldHistory, type History, type Step } from "../../../store/history.ts"
import type { ItemPlace, RecordedLoop } from "../../../store/loops/model.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import type { Lease, RoundRows } from "../../../store/write/changes.ts"
import { executionIdOf } from "../../../flow/roundIds.ts"
import { addToSet } from "../../values/maps.ts"
import type { LoadedCode } from "../code/Registry.ts"
import type { Environment } from "../Environment.ts"
import { divideRows, type ItemRows } from "./itemRows.ts"
import { countsFrom, discardingJournal, type Journal, StoreJournal } from "./Journal.ts"
import { KnownPasswords } from "./KnownPasswords.ts"
import type { Mode } from "./Mode.ts"
import { Nodes } from "./Nodes.ts"
import { consentToRestart, detailOf, Waits } from "./Waits.ts"

export interface RoundAddress {
  readonly lease: Lease
  readonly runId: string
  readonly ordinal: number
}

export interface QuarantineReason extends QuarantineDetail {
  readonly cause: QuarantineCause
}

export const planChanged = (message: string, steps?: QuarantineDetail["steps"]): QuarantineReason =>
  steps ? { cause: "plan_changed", message, steps } : { cause: "plan_changed", message }

export const firstOf = (step: Step) => step.attempts[0]!.data

export const isSuccess = (attempt: Attempt | undefined): boolean => attempt?.state === "outcome" && attempt.data.ok

export const stepRef = (step: Step) => ({ key: step.key, action: firstOf(step).action, node: step.nodeId })

/** Its effect on the outside world may have happened. */
export const mayHaveActed = (step: Step): boolean =>
  step.attempts.some(({ state, data }) => data.tier === "irreversible" && state !== "cleared")

export const familyOf = ({ history, address }: Round): number => history.opening.family ?? address.lease.runNo

export interface Loop {
  readonly recorded: RecordedLoop
  /** Its open items, by index. */
  readonly items: Map<number, Round>
  /** The code has come to it since the round was opened. */
  isReached: boolean
  /** It has failed or lost a race, and its open items will never go on. */
  isAbandoned: boolean
}

interface Item {
  /** The round, or the item, that its loop is in. */
  readonly outer: Round
  readonly loop: Loop
  readonly index: number
  /** It is only being replayed for its result, and can neither begin a step nor write. */
  readonly isFinished: boolean
  /** The rows that were read with its own. Those of the loops inside it are among them. */
  readonly rows: ItemRows | undefined
}

/** What a round and its items have in common. */
interface Shared {
  quarantine: QuarantineReason | undefined
  isWholeFamily: boolean
  isUnwinding: boolean
}

const noRows: RoundRows = { rows: [], waits: [] }

/** A loop that has been left behind counts, since its entries are still in the journal. */
const hasBegunLoops = ({ loops, loopMoves }: History) => loops.size > 0 || loopMoves.length > 0

const historyOfRound = ({ rows, plans, lastSeq = 0 }: StoredRound, own: RoundRows): History => {
  const history = foldHistory(own.rows, plans)
  return !hasBegunLoops(history) ? history : { ...history, nextSeq: Math.max(rows.at(-1)!.seq, lastSeq) + 1 }
}

/** An item has its own steps, node states and loops. All else in its history is the round's. */
const historyOfItem = ({ outer, loop }: Item, { rows }: RoundRows): History => {
  if (rows.length === 0) return { ...outer.history, nodes: new Map(), steps: new Map(), loops: new Map() }
  const beginning = outer.stored.rows.find(({ seq }) => seq === loop.recorded.no)!
  const all = [...outer.top.planRows, beginning, ...rows].sort((a, b) => a.seq - b.seq)
  const { nodes, steps, loops } = foldHistory(all, outer.top.stored.plans)
  loops.delete(loop.recorded.no)
  const { retired } = outer.history.carried
  if (retired.size > 0) assignNodes(steps, ({ key, nodeId }) => (retired.has(key) ? undefined : nodeId))
  return { ...outer.history, nodes, steps, loops }
}

export class Round {
  /** The round itself, if this is an item of it. */
  readonly top: Round
  /** In an item, the columns that mark its rows. */
  readonly place: ItemPlace | undefined
  /** The loops that have begun, by their node's id. */
  readonly loops = new Map<string, Loop>()
  readonly executionId: string
  readonly history: History
  readonly journal: Journal
  readonly scope: Scope.Closeable
  readonly waits: Waits
  readonly nodes: Nodes
  readonly childExits: Map<number, string>
  readonly passwords: KnownPasswords
  /** By node id: the step, or the name of the child's wait, that the journal held when the round was opened. */
  readonly stepAt = new Map<string, Step>()
  readonly childAt = new Map<string, string>()
  /** What the code has reached since then: actions by step key, and children by the name of their wait. */
  readonly reached = new Map<string, AnyWithProps | undefined>()
  /** By step key: the keys of the steps that its body has dispatched. */
  readonly stepsInside = new Map<string, Set<string>>()
  /** The key of the irreversible step that was dispatched last in each allocation scope. */
  readonly lastInScope = new Map<string, string>()
  /** The outermost steps that have failed with no retry left, in the order in which the code reached them. */
  readonly failures: Array<{ readonly step: Step; readonly nodeId: string | undefined }> = []
  /** Open once no new step may start. Recorded steps still replay. */
  readonly halted: Latch.Latch
  /** Open once the process cannot wait for steps in flight any longer. */
  readonly abandoned: Latch.Latch
  /** It is an item that had finished before an adoption or a retry, and so keeps its results whatever the code says. */
  readonly keepsResults: boolean
  isOver = false
  readonly #shared: Shared
  #planRows: RoundRows["rows"] | undefined
  readonly #loadedCode: LoadedCode

  constructor(
    readonly env: Environment,
    readonly address: RoundAddress,
    public stored: StoredRound,
    readonly mode: Mode,
    readonly item?: Item
  ) {
    const outer = item?.outer
    const rows = item ? item.rows : divideRows(stored)
    const own = item ? stored : rows!.own
    const isDrive = mode.kind === "drive"
    this.top = outer?.top ?? this
    this.#loadedCode = outer ? outer.#loadedCode : env.registry.current
    this.executionId = outer?.executionId ?? executionIdOf(address.runId, address.ordinal)
    this.history = item ? historyOfItem(item, own) : historyOfRound(stored, own)
    this.passwords = outer?.passwords ?? new KnownPasswords(stored, this.history.opening.inputPasswords)
    this.scope = outer?.scope ?? (isDrive ? mode.scope : Scope.makeUnsafe())
    this.halted = outer && !item.isFinished ? outer.halted : Latch.makeUnsafe(!isDrive)
    this.abandoned = outer?.abandoned ?? Latch.makeUnsafe(false)
    this.childExits = new Map(stored.childExits)
    const isNew = address.ordinal === 0 && stored.rows.length === 1 && this.history.opening.family === undefined
    this.#shared = outer ? outer.#shared : { quarantine: undefined, isWholeFamily: isNew, isUnwinding: false }

    const place = (this.place = item && { loopNo: item.loop.recorded.no, itemNo: item.index })
    this.journal = item
      ? item.isFinished
        ? discardingJournal(0, false)
        : outer!.journal.within(place!)
      : this.#openJournal()
    this.waits = new Waits(stored.waits, this.journal, env.now, outer && { outer: outer.waits, place: place! })
    // If predicates were always asked again, a restart would hold every run whose predicate reads the clock.
    const keepsArms =
      (item !== undefined && own.rows.length > 0 && own.rows[0]!.seq < (this.history.loopMoves.at(-1)?.seq ?? 0)) ||
      (outer?.nodes.options.keepsArms ??
        (mode.kind !== "rehearsal" || (!mode.asksAgain && this.history.plan?.code === this.fingerprint)))
    const movesSince = item ? this.history.loopMoves.filter(({ seq }) => seq > (own.rows.at(-1)?.seq ?? 0)) : []
    this.keepsResults = movesSince.length > 0 && (item!.isFinished || outer!.keepsResults)
    const options = {
      keepsExits: !isDrive,
      keepsArms,
      passesNewSteps: mode.kind === "rehearsal",
      onLoopSkipped: (id: string) => this.abandonLoop(id)
    }
    this.nodes = new Nodes(this.history, this.journal, this.waits, options, outer?.nodes)

    for (const step of this.history.steps.values()) {
      const { parent } = firstOf(step)
      if (parent !== undefined) addToSet(this.stepsInside, parent, step.key)
      else if (step.nodeId !== undefined) this.stepAt.set(step.nodeId, step)
    }
    for (const recorded of this.history.loops.values()) {
      const loop = this.addLoop(recorded)
      for (const index of rows?.items.get(recorded.no)?.keys() ?? []) this.addItem(loop, index, false, rows)
    }
    for (const wait of own.waits) {
      const isChild = wait.name.startsWith("Child/") && !this.waits.isDone(consentToRestart(wait.name))
      const stored = isChild ? detailOf(wait).node : undefined
      // The waits of a finished item are never rewritten, so they have the addresses of the plan that it ran on.
      const node = this.keepsResults ? movesSince.reduce((address, { move }) => move(address), stored) : stored
      if (node !== undefined && !this.stepAt.has(node) && !this.#isInItem(node)) this.childAt.set(node, wait.name)
    }
  }

  #openJournal(): Journal {
    const { env, address, mode, history, passwords } = this
    const { nextSeq } = history
    if (mode.kind !== "drive") return discardingJournal(nextSeq, mode.kind === "dryRun")
    const counts = countsFrom(nextSeq, hasBegunLoops(history))
    return new StoreJournal(env, mode.writer, address.lease, address.ordinal, counts, passwords)
  }

  #isInItem(nodeId: string): boolean {
    return [...this.loops.keys()].some((loopId) => isInLoop(nodeId, loopId))
  }

  get quarantine(): QuarantineReason | undefined {
    return this.#shared.quarantine
  }

  set quarantine(reason: QuarantineReason | undefined) {
    this.#shared.quarantine = reason
  }

  /** The run is new, with no parent or child, so the repeat guard has no earlier calls to look for. */
  get isWholeFamily(): boolean {
    return this.#shared.isWholeFamily
  }

  set isWholeFamily(isWhole: boolean) {
    this.#shared.isWholeFamily = isWhole
  }

  /** The scope is closing, and its finalizers may run steps whatever has stopped the round. */
  get isUnwinding(): boolean {
    return this.#shared.isUnwinding
  }

  set isUnwinding(isUnwinding: boolean) {
    this.#shared.isUnwinding = isUnwinding
  }

  /** The round's opening and its plans, which say what the positions in an item's entries mean. */
  get planRows(): RoundRows["rows"] {
    return (this.#planRows ??= this.stored.rows.filter(({ kind }, at) => at === 0 || kind === "plan"))
  }

  get checksFit(): boolean {
    return this.mode.kind === "rehearsal" && this.mode.checksFit === true
  }

  /** Nothing is driven on what it finds, so it may use what earlier previews have replayed. */
  get isPreview(): boolean {
    return this.mode.kind === "dryRun" || (this.mode.kind === "rehearsal" && this.mode.isPreview === true)
  }

  /** It is an item of a loop that has failed or lost a race. */
  get isAbandonedItem(): boolean {
    return this.item !== undefined && (this.item.loop.isAbandoned || this.item.outer.isAbandonedItem)
  }

  /** This round, and then each open item inside it, at any depth. */
  *withItems(): Generator<Round> {
    yield this
    for (const { items } of this.loops.values()) for (const item of items.values()) yield* item.withItems()
  }

  /** This round or open item, whichever has the step. */
  holderOf(key: string): Round | undefined {
    for (const round of this.withItems()) if (round.history.steps.has(key)) return round
    return undefined
  }

  addLoop(recorded: RecordedLoop): Loop {
    const loop = { recorded, items: new Map(), isReached: false, isAbandoned: false }
    this.history.loops.set(recorded.no, recorded)
    this.loops.set(recorded.id, loop)
    return loop
  }

  addItem(loop: Loop, index: number, isFinished: boolean, rows: ItemRows | undefined): Round {
    const own = rows?.items.get(loop.recorded.no)?.get(index) ?? noRows
    const exits = own.waits.flatMap(({ childNo }) =>
      rows!.childExits.has(childNo!) ? [[childNo!, rows!.childExits.get(childNo!)!] as const] : []
    )
    const stored = { ...own, plans: this.stored.plans, childExits: new Map(exits) }
    this.passwords.learnFromRecord(stored)
    const mode: Mode = isFinished ? { kind: "rehearsal" } : this.mode
    const item = new Round(this.env, this.address, stored, mode, { outer: this, loop, index, isFinished, rows })
    loop.items.set(index, item)
    return item
  }

  abandonLoop(nodeId: string): void {
    const loop = this.loops.get(nodeId)
    if (!loop) return
    loop.isAbandoned = true
    this.waits.releaseNodes((node) => isInLoop(node, nodeId))
  }

  /** Other code wrote the record, so what it says of inline actions may no longer hold. */
  get hasNewCode(): boolean {
    if (this.item) return this.top.hasNewCode
    return this.mode.kind === "rehearsal" || this.mode.hasNewCode || this.nodes.hasBuiltOtherPlan
  }

  get isDryRun(): boolean {
    return this.mode.kind === "dryRun"
  }

  /** Whether a dry run lets this step or child begin, though the round is halted. */
  admits(nodeId: string | undefined, action?: AnyWithProps): boolean {
    return this.mode.kind === "dryRun" && this.mode.admits(this.waits, nodeId, action)
  }

  /** The fingerprint of the code that this round runs on, even if a reload has replaced it since. */
  get fingerprint(): string {
    return this.env.registry.fingerprintOf(this.#loadedCode)
  }

  get hasFinalizers(): boolean {
    return this.scope.state._tag === "Open"
  }

  get isHalted(): boolean {
    return Latch.isOpen(this.halted) && !this.isUnwinding
  }

  /** A finalizer may keep this object for as long as its run is parked, so it lets go of all that is large. */
  end(): void {
    this.isOver = true
    for (const { items } of this.loops.values()) for (const item of items.values()) item.end()
    const { history, stepAt, stepsInside, lastInScope, reached, childExits, loops } = this
    for (const held of [history.steps, history.nodes, stepAt, stepsInside, lastInScope, reached, childExits, loops]) {
      if (held.size > 0) held.clear()
    }
    this.failures.length = 0
    this.nodes.results.clear()
    this.nodes.graph = undefined
    this.#planRows = undefined
    this.stored = { ...this.stored, rows: [], waits: [], childExits }
  }

  halt(reason?: QuarantineReason): void {
    this.quarantine ??= reason && { ...reason, message: this.passwords.hide(reason.message) }
    this.halted.openUnsafe()
    if (reason) this.top.halted.openUnsafe()
  }
}

export const CurrentRound = Context.Reference<Round | undefined>("signalbox/CurrentRound", {
  defaultValue: () => undefined
})
