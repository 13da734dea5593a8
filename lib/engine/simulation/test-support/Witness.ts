/** Stands outside the engine, notes what happens and what was acknowledged, and holds the database to it. */
import * as Predicate from "effect/Predicate"
import type { PrismaClient } from "../../../store/database/Database.ts"
import { hasEnded, type OutcomeData } from "../../../store/entries.ts"
import { type BegunUndo, findBegunUndos } from "../../../store/queries/undos.ts"
import type { Approved } from "./patterns.ts"
import { type StepShape, undoPrefix } from "./scenario.ts"

export class BrokenPromise extends Error {}

export interface Call {
  readonly step: StepShape
  readonly key: string
  readonly attempt: number
  readonly input: unknown
  /** What it gave, or would have given. */
  readonly value: string
  readonly fails: boolean
}

const isApproved = (input: unknown): input is Approved => Predicate.hasProperty(input, "prompt")

const valuesIn = (json: unknown) => JSON.stringify(json).match(/step\d+#\d+/g) ?? []

export class Witness {
  readonly calls: Array<Call> = []
  readonly acknowledged = {
    start: false,
    cancel: false,
    quarantine: false,
    /** The values of answers and signals. Each is unique. */
    values: new Set<string>()
  }
  /** The prompt that the giver of each answer had read. */
  readonly shown = new Map<unknown, string>()
  /** How many more times a person has let an irreversible step repeat. */
  consents = 0
  /** By key: the attempts that were recorded when the engine last started, and the steps that had succeeded. */
  readonly #recorded = new Set<string>()
  #broken: BrokenPromise | undefined

  constructor(readonly client: PrismaClient) {}

  hold(promise: unknown, otherwise: string): void {
    if (!promise) this.#broken ??= new BrokenPromise(otherwise)
  }

  throwIfBroken(): void {
    if (this.#broken) throw this.#broken
  }

  called(call: Call): void {
    const { step, key, attempt, input } = call
    const same = this.calls.filter((other) => other.step.name === step.name)
    const isElsewhere = step.tier === "irreversible" && !step.keyed && same.some((other) => other.key !== key)
    if (isElsewhere) this.hold(this.consents-- > 0, `${step.name} was repeated without a person's consent`)
    const earlier = isElsewhere ? same.filter((other) => other.key === key) : same
    this.#checkApproval(call)
    this.hold(
      !earlier.some((other) => this.#recorded.has(`${other.key}/${attempt}`) || this.#recorded.has(other.key)),
      `The recorded step ${step.name} ran again`
    )
    if (step.tier === "irreversible") {
      // A person may have an undo tried again that is known to have failed.
      const isTriedAgain = step.name.startsWith(undoPrefix) && earlier.every(({ fails }) => fails)
      this.hold(
        step.keyed || earlier.length === 0 || isTriedAgain,
        `The irreversible step ${step.name} ran twice without a key`
      )
      this.hold(
        earlier.every((other) => other.key === key),
        `${step.name} ran again under another invocation key`
      )
      this.hold(
        earlier.every((other) => JSON.stringify(other.input) === JSON.stringify(input)),
        `${step.name} ran again with another input`
      )
    }
    this.calls.push(call)
  }

  #checkApproval({ step, input }: Call): void {
    if (!isApproved(input)) return
    const isUsed = this.calls.some(
      (other) => isApproved(other.input) && other.input.answer === input.answer && other.step.name !== step.name
    )
    this.hold(
      this.shown.get(input.answer) === input.prompt && !isUsed,
      `${step.name} ran on an answer to another question`
    )
  }

  /** What must be true of the database whenever no engine is writing to it. */
  async checkRecord(runId: string): Promise<void> {
    const results = new Set<string>()
    for (const entry of await this.client.entry.findMany({
      where: { kind: "outcome" },
      select: { data: true, exit: true }
    })) {
      const { key, attempt, ok } = JSON.parse(entry.data) as OutcomeData
      this.#recorded.add(`${key}/${attempt}`)
      if (ok) this.#recorded.add(key)
      for (const value of valuesIn(entry.exit)) results.add(value)
    }
    for (const { step, input } of this.calls) {
      for (const value of valuesIn(input))
        this.hold(results.has(value), `${step.name} was given ${value}, which is not on record`)
    }
    const { start, cancel, quarantine, values } = this.acknowledged
    const run = await this.client.run.findUnique({ where: { id: runId } })
    this.hold(run || !start, "An acknowledged run is lost")
    const isCancelled = Boolean(run?.cancelRequestedAt) || run?.undoEndsAs === "cancelled"
    this.hold(!cancel || isCancelled, "An acknowledged cancel is lost")
    this.hold(
      !cancel || !hasEnded(run!.status) || run!.status === "cancelled",
      `A cancelled run ended as ${run?.status}`
    )
    this.hold(!quarantine || isCancelled || run?.status === "quarantined", "An acknowledged quarantine is lost")
    const exits = values.size === 0 ? [] : await this.client.wait.findMany({ select: { exit: true } })
    for (const value of values)
      this.hold(
        exits.some(({ exit }) => exit?.includes(`"${value}"`)),
        `The acknowledged ${value} is lost`
      )
  }

  /** A run that did not complete has undone each step that succeeded, newest first, and no other run has undone any. */
  async #checkUndos(): Promise<void> {
    const undoable = new Set(this.calls.flatMap(({ step }) => (step.undo ? [step.action ?? step.name] : [])))
    if (undoable.size === 0) return
    for (const run of await this.client.run.findMany()) {
      const outcomes = await this.client.entry.findMany({
        where: { runNo: run.no, kind: "outcome" },
        orderBy: [{ round: "asc" }, { seq: "asc" }]
      })
      const succeeded = outcomes.flatMap(({ round, data }) => {
        const { ok, action } = JSON.parse(data) as OutcomeData
        return ok ? [{ round, action }] : []
      })
      const done = succeeded.map(({ action }) => action).filter((name) => undoable.has(name))
      const owed = run.status === "completed" ? [] : done.toReversed()
      const undos = await findBegunUndos(this.client, run)
      const isSettled = ({ action, undone, ownRound }: BegunUndo) =>
        undone?.how === "skipped" ||
        succeeded.some((step) => step.round === ownRound && step.action === undoPrefix + action)
      const settled = undos.filter(isSettled).map(({ action }) => action)
      this.hold(settled.join() === owed.join(), `A run owed the undos of [${owed.join()}], and ran [${settled.join()}]`)
    }
    for (const { step, input } of this.calls.filter((call) => call.step.name.startsWith(undoPrefix))) {
      const isOwnResult = String(input).startsWith(`${step.name.slice(undoPrefix.length)}#`)
      // The items of a loop share the result of a sealed step with a key.
      const source = this.calls.find(({ value }) => value === input)?.step
      const isShared = source?.tier === "sealed" && source.keyed && undoPrefix + source.action === step.action
      this.hold(isOwnResult || isShared, `${step.name} was given ${JSON.stringify(input)}`)
    }
  }

  /** An irreversible step that did something is recorded, or else shown as unknown. Call it once all runs have ended. */
  async checkEnd(): Promise<void> {
    await this.#checkUndos()
    const marks = await this.client.entry.findMany({ where: { kind: "unknown" }, select: { data: true } })
    const unknown = new Set(marks.map(({ data }) => (JSON.parse(data) as OutcomeData).key))
    for (const { step, key, attempt } of this.calls) {
      const isShown = this.#recorded.has(`${key}/${attempt}`) || unknown.has(key)
      this.hold(step.tier !== "irreversible" || isShown, `${step.name} took effect, and its run shows nothing of it`)
    }
    const last = new Map<string, OutcomeData>()
    for (const { data } of await this.client.entry.findMany({
      where: { kind: "outcome" },
      orderBy: [{ runNo: "asc" }, { round: "asc" }, { seq: "asc" }]
    })) {
      const outcome = JSON.parse(data) as OutcomeData
      last.set(outcome.key, outcome)
    }
    for (const { key, action, mayHaveTakenEffect, retryAt } of last.values()) {
      const isLeftBackingOff = mayHaveTakenEffect && retryAt !== undefined
      this.hold(!isLeftBackingOff || unknown.has(key), `${action} was left in doubt, and its run shows nothing of it`)
    }
    this.hold(
      (await this.client.wait.count({ where: { state: "open" } })) === 0,
      "A wait is open in a run that has ended"
    )
  }
}
