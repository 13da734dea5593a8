/** One round of a run, in memory: what its journal held when it was opened, and what has happened since. */
import * as Context from "effect/Context"
import type * as Fiber from "effect/Fiber"
import * as Latch from "effect/Latch"
import * as Scope from "effect/Scope"
import type { AnyWithProps } from "../../../flow/Action/model.ts"
import type { QuarantineCause, QuarantineDetail } from "../../../store/entries.ts"
import { type Attempt, foldHistory, type History, type Step } from "../../../store/history.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import type { Lease } from "../../../store/write/changes.ts"
import { executionIdOf } from "../../../flow/roundIds.ts"
import { addToSet } from "../../values/maps.ts"
import type { LoadedCode } from "../code/Registry.ts"
import type { Environment } from "../Environment.ts"
import { discardingJournal, type Journal, StoreJournal } from "./Journal.ts"
import { KnownPasswords } from "./KnownPasswords.ts"
import type { Mode } from "./Mode.ts"
import { Nodes } from "./Nodes.ts"
import { detailOf, Waits } from "./Waits.ts"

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

export class Round {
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
  readonly halted = Latch.makeUnsafe(false)
  /** Open once the process cannot wait for steps in flight any longer. */
  readonly abandoned = Latch.makeUnsafe(false)
  quarantine: QuarantineReason | undefined
  /** The run is new, with no parent or child, so the repeat guard has no earlier calls to look for. */
  isWholeFamily: boolean
  /** The scope is closing, and its finalizers may run steps whatever has stopped the round. */
  isUnwinding = false
  isOver = false
  readonly #loadedCode: LoadedCode

  constructor(
    readonly env: Environment,
    readonly address: RoundAddress,
    public stored: StoredRound,
    readonly mode: Mode
  ) {
    this.#loadedCode = env.registry.current
    this.executionId = executionIdOf(address.runId, address.ordinal)
    this.history = foldHistory(stored.rows, stored.plans)
    this.passwords = new KnownPasswords(stored, this.history.opening.inputPasswords)
    const { nextSeq, plan } = this.history
    const isDrive = mode.kind === "drive"
    this.scope = isDrive ? mode.scope : Scope.makeUnsafe()
    this.journal = isDrive
      ? new StoreJournal(env, mode.writer, address.lease, address.ordinal, nextSeq, this.passwords)
      : discardingJournal(nextSeq, mode.kind === "dryRun")
    this.waits = new Waits(stored.waits, this.journal, env.now)
    // If predicates were always asked again, a restart would hold every run whose predicate reads the clock.
    const keepsArms = mode.kind !== "rehearsal" || (!mode.asksAgain && plan?.code === this.fingerprint)
    this.nodes = new Nodes(this.history, this.journal, this.waits, {
      keepsExits: !isDrive,
      keepsArms,
      passesNewSteps: mode.kind === "rehearsal"
    })
    this.childExits = new Map(stored.childExits)
    this.isWholeFamily = address.ordinal === 0 && stored.rows.length === 1 && this.history.opening.family === undefined
    for (const step of this.history.steps.values()) {
      const { parent } = firstOf(step)
      if (parent !== undefined) addToSet(this.stepsInside, parent, step.key)
      else if (step.nodeId !== undefined) this.stepAt.set(step.nodeId, step)
    }
    for (const wait of stored.waits) {
      const node = wait.name.startsWith("Child/") ? detailOf(wait).node : undefined
      if (node !== undefined && !this.stepAt.has(node)) this.childAt.set(node, wait.name)
    }
    if (!isDrive) this.halt()
  }

  /** Other code wrote the record, so what it says of inline actions may no longer hold. */
  get hasNewCode(): boolean {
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
    const { history, stepAt, stepsInside, lastInScope, reached, childExits } = this
    for (const held of [history.steps, history.nodes, stepAt, stepsInside, lastInScope, reached, childExits]) {
      if (held.size > 0) held.clear()
    }
    this.failures.length = 0
    this.nodes.results.clear()
    this.nodes.graph = undefined
    this.stored = { ...this.stored, rows: [], waits: [], childExits }
  }

  halt(reason?: QuarantineReason): void {
    this.quarantine ??= reason && { ...reason, message: this.passwords.hide(reason.message) }
    this.halted.openUnsafe()
  }
}

export const CurrentRound = Context.Reference<Round | undefined>("signalbox/CurrentRound", {
  defaultValue: () => undefined
})

export interface RunningStep {
  readonly key: string
  readonly attempt: number
  /** Which try of the `Action.retry` blocks around it dispatched it. The first has none. */
  readonly pass: string | undefined
  readonly enclosing: RunningStep | undefined
  readonly nodeId: string | undefined
  /** It, or a step around it, is irreversible and has no key, and so cannot be suspended and entered again. */
  readonly mustFinish: boolean
  readonly hasTimeout: boolean
  /** When the last of the waits that the body has read was completed. */
  waitedFor?: readonly [at: number, rank: number] | undefined
  /** The keys of the recorded steps inside it that its body has not reached this time. */
  readonly unreached: Set<string> | undefined
  fiber?: Fiber.Fiber<unknown, unknown>
  /** It had suspended, and is being entered again. */
  readonly isReentry: boolean
  /** The defect with which the engine has stopped its body. */
  refusal?: Error
  /** The engine has stopped its body, to enter it again in the next drive. */
  startsOver?: true
  usesFiles?: true
}

export const CurrentStep = Context.Reference<RunningStep | undefined>("signalbox/CurrentStep", {
  defaultValue: () => undefined
})
