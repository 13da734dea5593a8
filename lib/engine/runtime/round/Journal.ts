/** Writes a round's journal and waits. `record…` waits for a commit, and `note…` goes with the next one. */
import * as Effect from "effect/Effect"
import type { Transaction } from "../../../store/database/Database.ts"
import type { EntryData, EntryKind, StoredPlan } from "../../../store/entries.ts"
import { type ItemPlace, type LoopData, ownEntries } from "../../../store/loops/model.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import type { Append, Lease, NewEntry, News, PutWait, WaitState } from "../../../store/write/changes.ts"
import type { Writer } from "../../../store/write/Writer.ts"
import type { Environment } from "../Environment.ts"
import type { KnownPasswords } from "./KnownPasswords.ts"

interface Values {
  readonly input?: string | undefined
  readonly exit?: string | undefined
  readonly call?: string | undefined
  /** For a note: called once it is durable. */
  readonly onCommit?: () => void
}

type Command<A> = (tx: Transaction, news: News) => Promise<A>

export interface Journal extends Omit<StoreJournal, "within"> {
  /** The same journal, for the entries of one item of a loop. */
  readonly within: (place: ItemPlace) => Journal
}

/** What the journals of a round and of its items have in common. */
interface Counts {
  nextSeq: number
  aheadSeq: number
  durableSeq: number
  hasLoops: boolean
}

export const countsFrom = (nextSeq: number, hasLoops: boolean): Counts => ({
  nextSeq,
  aheadSeq: -1,
  durableSeq: -1,
  hasLoops
})

/** For a rehearsal. If it `acceptsEntries`, as in a dry run, steps go on as though their entries were committed. */
export const discardingJournal = (nextSeq: number, acceptsEntries: boolean): Journal => ({
  get nextSeq() {
    return nextSeq
  },
  takeSeq: () => nextSeq++,
  within() {
    return this
  },
  note: (_kind, _data, values) => {
    values?.onCommit?.()
    return () => !values?.onCommit
  },
  noteLoop: () => nextSeq++,
  record: () => Effect.sync(() => acceptsEntries && ++nextSeq > 0),
  noteAhead: () => nextSeq++,
  isAhead: false,
  notePlan: () => undefined,
  noteWait: () => undefined,
  recordWait: () => Effect.void,
  noteCommand: () => undefined,
  command: () => Effect.undefined
})

const sizeOf = ({ input = "", exit = "" }: Values) => input.length + exit.length

export class StoreJournal {
  constructor(
    private readonly env: Environment,
    private readonly writer: Writer,
    private readonly lease: Lease,
    private readonly round: number,
    private readonly counts: Counts,
    private readonly passwords: KnownPasswords,
    private readonly place?: ItemPlace
  ) {}

  get nextSeq(): number {
    return this.counts.nextSeq
  }

  within(place: ItemPlace): StoreJournal {
    return new StoreJournal(this.env, this.writer, this.lease, this.round, this.counts, this.passwords, place)
  }

  /** While this is true, a step must record its start before it begins, which makes the noted outcome durable too. */
  get isAhead(): boolean {
    return this.counts.aheadSeq > this.counts.durableSeq
  }

  /** Reserves the number of an entry that another change, such as the end of the round, will write. */
  takeSeq(): number {
    return this.counts.nextSeq++
  }

  /** Adds an entry to the next commit, which is when `data` is read. Returns a function that withdraws it. */
  note<Kind extends EntryKind>(kind: Kind, data: () => EntryData[Kind], values: Values = {}): () => boolean {
    return this.writer.submitLater(this.#append(kind, data, values), sizeOf(values), values.onCommit)
  }

  /** Notes that a loop begins, and returns its number. */
  noteLoop(data: LoopData): number {
    const loopNo = this.nextSeq
    this.counts.hasLoops = true
    this.note("loop", () => data)
    return loopNo
  }

  /** Commits an entry, and returns whether it was accepted. A cancel or a quarantine refuses one that `begins`. */
  record<Kind extends EntryKind>(kind: Kind, data: EntryData[Kind], values: Values = {}, begins = false) {
    const seq = this.nextSeq
    const written = this.writer.submit(
      this.#append(kind, () => data, values, begins),
      { bytes: sizeOf(values), onCommit: (isAccepted) => isAccepted && (this.counts.durableSeq = seq) }
    )
    const accepted = written.catch(() => false)
    return Effect.promise(() => accepted)
  }

  /** Notes an outcome that a replay could work out again. `isAhead` is true until it is committed. */
  noteAhead(data: EntryData["outcome"], values: Values): void {
    this.counts.aheadSeq = this.nextSeq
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
    this.writer.submitLater(this.#put(wait), wait.detail?.length)
  }

  recordWait(wait: WaitState): Effect.Effect<void> {
    // This fails only when the store is closing. The caller must not go on as if it had been written.
    return Effect.catch(
      Effect.tryPromise(() => this.writer.submit(this.#put(wait), { bytes: wait.exit?.length })),
      () => Effect.interrupt
    )
  }

  /** The command is committed no later than the run's next entry. */
  noteCommand(run: Command<unknown>): void {
    this.writer.submitLater({ _tag: "Command", lease: this.lease, run })
  }

  /** Returns the result once it is committed. A rehearsal gets `undefined`. */
  command<A>(run: Command<A>): Effect.Effect<A | undefined> {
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
    const { loopNo, itemNo }: Partial<ItemPlace> = this.place ?? (this.counts.hasLoops ? ownEntries : {})
    let made: NewEntry | undefined
    const entry = () =>
      (made ??= { round, seq, kind, at, input, exit, call, loopNo, itemNo, data: JSON.stringify(data()) })
    return { _tag: "Append", lease, entry, begins }
  }
}

/** `flow` comes first in the data, where the store looks for it. */
export const openingEntry = (
  round: number,
  at: number,
  { flow, ...rest }: EntryData["round"],
  payload: string
): NewEntry => ({
  round,
  seq: 0,
  kind: "round",
  at,
  data: JSON.stringify({ flow, ...rest }),
  input: payload
})

/** A round of which nothing is recorded but its opening. */
export const freshRound = (opening: NewEntry): StoredRound => ({
  rows: [opening],
  plans: new Map(),
  waits: [],
  childExits: new Map()
})
