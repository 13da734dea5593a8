/** Writes one batch of changes, with one statement for all changes of a kind. */
import type { PrismaClient, Transaction } from "../database/Database.ts"
import { directOf } from "../database/direct.ts"
import type { Outbox } from "../outbox/model.ts"
import { given, prepared, type Sql } from "../sql/index.ts"
import { claimWhilePlacesLast, release, type Claimant } from "../status/index.ts"
import { admit } from "./admit.ts"
import { append, type Appended } from "./append.ts"
import { type Change, News, type Results } from "./changes.ts"
import { endRounds } from "./endRounds.ts"
import { putWaits } from "./waits.ts"

export interface Committed {
  /** The result of each change that has one. */
  readonly results: ReadonlyMap<Change, unknown>
  readonly news: News
  /** Commands that were not run, because their lease is no longer good. */
  readonly fenced?: ReadonlySet<Change>
}

export type Commit = (batch: ReadonlyArray<Change>) => Promise<Committed>

const planStatement = prepared`${given("digest", "graph", "at")}
  INSERT INTO "Plan" ("digest", "graph", "storedAt") SELECT "digest", "graph", "at" FROM given WHERE TRUE ORDER BY "digest"
  ON CONFLICT ("digest") DO UPDATE SET "storedAt" = excluded."storedAt"`

export class Batch implements Committed {
  readonly results = new Map<Change, unknown>()
  /** The entries that other changes give rise to. */
  readonly #entries: Array<Appended> = []

  readonly #byKind: { [Tag in Change["_tag"]]?: Array<Extract<Change, { _tag: Tag }>> } = {}

  constructor(
    changes: ReadonlyArray<Change>,
    readonly news: News
  ) {
    for (const change of changes) ((this.#byKind[change._tag] ??= []) as Array<Change>).push(change)
  }

  /** A lease's own changes go in the order in which a driver makes them: waits, then its release. */
  async writeAll(tx: Transaction): Promise<void> {
    const { news } = this
    const { PutPlan, Admit, PutWait, Command, EndRound, Release } = this.#byKind
    if (PutPlan) {
      const plans = new Map(PutPlan.map(({ digest, graph, at }) => [digest, [digest, graph, at]]))
      await planStatement.query(tx, [...plans.values()])
    }
    if (Admit) this.#resolve(Admit, await admit(tx, Admit, this.#entries, news))
    if (PutWait) await putWaits(tx, PutWait, news)
    // A command may claim a run that was admitted just now, and the new epoch would fence out its opening.
    if (Command) await append(tx, this.#entries.splice(0), news)
    for (const command of Command ?? []) this.results.set(command, await command.run(tx, news))
    if (EndRound) this.#resolve(EndRound, await endRounds(tx, EndRound, this.#entries, news))
    if (Release) await release(tx, Release, news)
    await this.writeJournal(tx)
  }

  async writeJournal(sql: Sql): Promise<void> {
    const appends = this.#byKind.Append ?? []
    const entries = appends.map(({ lease, entry, begins }) => ({ lease, entry: entry(), begins }))
    const refused = await append(sql, [...entries, ...this.#entries], this.news)
    this.#resolve(
      appends,
      entries.map((entry) => !refused.has(entry))
    )
  }

  #resolve<C extends Change>(changes: ReadonlyArray<C>, results: ReadonlyArray<Results[C["_tag"]]>): void {
    for (const [position, change] of changes.entries()) this.results.set(change, results[position])
  }
}

/** One statement is atomic by itself, and costs a third of a transaction. */
export const isOneStatement = (changes: ReadonlyArray<Change>): boolean =>
  changes.every(({ _tag }) => _tag === "Append")

/** Uses Prisma's transaction only if a command needs its query builder. The driver's own is much cheaper. */
export const transact = <A>(
  client: PrismaClient,
  changes: ReadonlyArray<Change>,
  use: (tx: Transaction) => Promise<A>
) =>
  changes.some((change) => change._tag === "Command" && !change.isRaw)
    ? client.$transaction(use)
    : directOf(client)!.transaction((sql) => use(sql as Transaction))

/** For a database with one engine. Without a `claimant`, runs that become pending stay so. */
export const commitTo =
  (client: PrismaClient, outbox?: Outbox, claimant?: Claimant): Commit =>
  async (changes) => {
    const news = new News(outbox)
    const batch = new Batch(changes, news)
    const writeAll = async (tx: Transaction) => {
      await batch.writeAll(tx)
      if (!news.hasWork || !claimant) return
      const { isFull } = await claimWhilePlacesLast(tx, [...news.changed], claimant, news)
      news.hasOffers ||= isFull
    }
    await (isOneStatement(changes) ? batch.writeJournal(client) : transact(client, changes, writeAll))
    return batch
  }
