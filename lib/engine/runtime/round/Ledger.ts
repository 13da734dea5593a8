/** Where a round writes. A rehearsal gets a ledger that writes nothing. */
import * as Effect from "effect/Effect"
import type { Transaction } from "../../../store/database/Database.ts"
import type { EntryData, EntryKind, StoredPlan } from "../../../store/entries.ts"
import type { Append, Lease, NewEntry, News, PutWait, WaitState } from "../../../store/write/changes.ts"
import type { Writer } from "../../../store/write/Writer.ts"
import type { Environment } from "../Environment.ts"
import type { KnownPasswords } from "./KnownPasswords.ts"

export interface Values {
  readonly input?: string | undefined
  readonly exit?: string | undefined
  readonly call?: string | undefined
}

type Command<A> = (tx: Transaction, news: News) => Promise<A>

export interface Ledger {
  /** The number that the next entry will have. */
  readonly nextSeq: number
  /** Takes that number, for an entry that a change of another kind will write. */
  takeSeq(): number
  /** Bookkeeping. `data` is read when it is written. Gives a way to take it back until then. */
  note<Kind extends EntryKind>(kind: Kind, data: () => EntryData[Kind], values?: Values): () => boolean
  /** Gives whether the entry is durable. One that `begins` an attempt is refused by a cancel or a quarantine. */
  record<Kind extends EntryKind>(
    kind: Kind,
    data: EntryData[Kind],
    values?: Values,
    begins?: boolean
  ): Effect.Effect<boolean>
  /** Notes an outcome that the store could give again. Until it is durable, the ledger `isAhead`. */
  noteAhead(data: EntryData["outcome"], values: Values): void
  /** No step may begin on the strength of a note: its start must be recorded, which makes all before it durable. */
  readonly isAhead: boolean
  notePlan(digest: string, plan: StoredPlan, text: string): void
  noteWait(wait: WaitState): void
  recordWait(wait: WaitState): Effect.Effect<void>
  /** Has a command written no later than the run's next entry. */
  noteCommand(command: Command<unknown>): void
  /** Gives the command's result once it is durable, or nothing if this ledger does not write. */
  command<A>(command: Command<A>): Effect.Effect<A | undefined>
}

/** Writes nothing. If it `acceptsEntries`, steps go on as though their entries were durable. */
export const blankLedger = (nextSeq: number, acceptsEntries: boolean): Ledger => ({
  get nextSeq() {
    return nextSeq
  },
  takeSeq: () => nextSeq++,
  note: () => () => true,
  record: () => Effect.sync(() => acceptsEntries && ++nextSeq > 0),
  noteAhead: () => void nextSeq++,
  isAhead: false,
  notePlan: () => undefined,
  noteWait: () => undefined,
  recordWait: () => Effect.void,
  noteCommand: () => undefined,
  command: () => Effect.undefined
})

const sizeOf = ({ input = "", exit = "" }: Values) => input.length + exit.length

export class StoreLedger implements Ledger {
  #aheadSeq = -1
  #durableSeq = -1

  constructor(
    readonly env: Environment,
    readonly writer: Writer,
    readonly lease: Lease,
    readonly round: number,
    public nextSeq: number,
    readonly passwords: KnownPasswords
  ) {}

  get isAhead(): boolean {
    return this.#aheadSeq > this.#durableSeq
  }

  takeSeq(): number {
    return this.nextSeq++
  }

  note<Kind extends EntryKind>(kind: Kind, data: () => EntryData[Kind], values: Values = {}): () => boolean {
    return this.writer.ride(this.#append(kind, data, values), sizeOf(values))
  }

  record<Kind extends EntryKind>(kind: Kind, data: EntryData[Kind], values: Values = {}, begins = false) {
    const seq = this.nextSeq
    const written = this.writer.submit(
      this.#append(kind, () => data, values, begins),
      { bytes: sizeOf(values), onCommit: (isAccepted) => isAccepted && (this.#durableSeq = seq) }
    )
    const accepted = written.catch(() => false)
    return Effect.promise(() => accepted)
  }

  noteAhead(data: EntryData["outcome"], values: Values): void {
    this.#aheadSeq = this.nextSeq
    this.note("outcome", () => data, values)
  }

  notePlan(digest: string, plan: StoredPlan, graph: string): void {
    const { reader } = this.env
    const at = this.env.now()
    if (!reader.hasPlan(digest, at)) {
      const onCommit = () => reader.keepPlan(digest, plan, at)
      this.writer
        .submit({ _tag: "PutPlan", lease: this.lease, digest, graph, at }, { bytes: graph.length, onCommit })
        .catch(() => undefined)
    }
    const code = this.env.registry.fingerprintOf()
    this.note("plan", () => ({ digest, code }))
  }

  noteWait(wait: WaitState): void {
    this.writer.ride(this.#put(wait), wait.detail?.length)
  }

  recordWait(wait: WaitState): Effect.Effect<void> {
    // Only a store that is closing refuses, and then nothing may go on as if the write had happened.
    return Effect.catch(
      Effect.tryPromise(() => this.writer.submit(this.#put(wait), { bytes: wait.exit?.length })),
      () => Effect.interrupt
    )
  }

  noteCommand(run: Command<unknown>): void {
    this.writer.ride({ _tag: "Command", lease: this.lease, run })
  }

  command<A>(run: Command<A>): Effect.Effect<A> {
    return Effect.promise(() => this.writer.command(run, { lease: this.lease }))
  }

  #put(wait: WaitState): PutWait {
    return {
      _tag: "PutWait",
      lease: this.lease,
      round: this.round,
      wait: this.passwords.listInWait(wait),
      at: this.env.now()
    }
  }

  #append(kind: EntryKind, data: () => unknown, { input, exit, call }: Values, begins = false): Append {
    const { lease, round } = this
    const seq = this.takeSeq()
    const at = this.env.now()
    let made: NewEntry | undefined
    const entry = () => (made ??= { round, seq, kind, at, input, exit, call, data: JSON.stringify(data()) })
    return { _tag: "Append", lease, entry, begins }
  }
}
