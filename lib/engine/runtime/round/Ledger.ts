/** Where a round writes. A rehearsal gets a ledger that writes nothing. */
import * as Effect from "effect/Effect"
import type { EntryData, EntryKind, StoredPlan } from "../../../store/entries.ts"
import type { Append, Lease, NewEntry, PutWait, WaitState } from "../../../store/write/changes.ts"
import type { Core } from "../Core.ts"
import type { KnownPasswords } from "./KnownPasswords.ts"

export interface Values {
  readonly input?: string | undefined
  readonly exit?: string | undefined
  readonly call?: string | undefined
}

export interface Ledger {
  /** The number that the next entry will have. */
  readonly nextSeq: number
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
}

export const blankLedger: Ledger = {
  nextSeq: 0,
  note: () => () => true,
  record: () => Effect.succeed(false),
  noteAhead: () => undefined,
  isAhead: false,
  notePlan: () => undefined,
  noteWait: () => undefined,
  recordWait: () => Effect.void
}

const sizeOf = ({ input = "", exit = "" }: Values) => input.length + exit.length

export class StoreLedger implements Ledger {
  #aheadSeq = -1
  #durableSeq = -1

  constructor(
    readonly core: Core,
    readonly lease: Lease,
    readonly round: number,
    public nextSeq: number,
    readonly passwords: KnownPasswords
  ) {}

  get isAhead(): boolean {
    return this.#aheadSeq > this.#durableSeq
  }

  /** An entry for a change of another kind to write. */
  entry<Kind extends EntryKind>(kind: Kind, data: EntryData[Kind], values: Values = {}): NewEntry {
    return this.#append(kind, () => data, values).entry()
  }

  note<Kind extends EntryKind>(kind: Kind, data: () => EntryData[Kind], values: Values = {}): () => boolean {
    return this.core.writer.ride(this.#append(kind, data, values), sizeOf(values))
  }

  record<Kind extends EntryKind>(kind: Kind, data: EntryData[Kind], values: Values = {}, begins = false) {
    const seq = this.nextSeq
    const written = this.core.writer.submit(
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
    const { reader, writer } = this.core
    const at = this.core.now()
    if (!reader.hasPlan(digest, at)) {
      const onCommit = () => reader.keepPlan(digest, plan, at)
      writer
        .submit({ _tag: "PutPlan", lease: this.lease, digest, graph, at }, { bytes: graph.length, onCommit })
        .catch(() => undefined)
    }
    const code = this.core.registry.fingerprintOf()
    this.note("plan", () => ({ digest, code }))
  }

  noteWait(wait: WaitState): void {
    this.core.writer.ride(this.#put(wait), wait.detail?.length)
  }

  recordWait(wait: WaitState): Effect.Effect<void> {
    // Only a store that is closing refuses, and then nothing may go on as if the write had happened.
    return Effect.catch(
      Effect.tryPromise(() => this.core.writer.submit(this.#put(wait), { bytes: wait.exit?.length })),
      () => Effect.interrupt
    )
  }

  #put(wait: WaitState): PutWait {
    return {
      _tag: "PutWait",
      lease: this.lease,
      round: this.round,
      wait: this.passwords.listInWait(wait),
      at: this.core.now()
    }
  }

  #append(kind: EntryKind, data: () => unknown, { input, exit, call }: Values, begins = false): Append {
    const { lease, round } = this
    const seq = this.nextSeq++
    const at = this.core.now()
    let made: NewEntry | undefined
    const entry = () => (made ??= { round, seq, kind, at, input, exit, call, data: JSON.stringify(data()) })
    return { _tag: "Append", lease, entry, begins }
  }
}
