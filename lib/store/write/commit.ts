/** Writes one batch of changes, with one statement for all changes of a kind. */
import type { PrismaClient, Transaction } from "../database/Database.ts"
import type { Outbox } from "../outbox/model.ts"
import { admit } from "./admit.ts"
import { append, type Appended } from "./append.ts"
import { type Change, News, type Results } from "./changes.ts"
import { endRounds, release } from "./release.ts"
import { query, type Sql, statement } from "./sql.ts"
import { putWaits } from "./waits.ts"

export interface Committed {
  /** The result of each change that has one. */
  readonly results: ReadonlyMap<Change, unknown>
  readonly news: News
  /** Commands that were not run, because their lease is no longer good. */
  readonly fenced?: ReadonlySet<Change>
}

export type Commit = (batch: ReadonlyArray<Change>) => Promise<Committed>

const planStatement = statement(
  ({ given }) => `${given("digest", "graph", "at")}
  INSERT INTO "Plan" ("digest", "graph", "storedAt") SELECT "digest", "graph", "at" FROM given WHERE TRUE ORDER BY "digest"
  ON CONFLICT ("digest") DO UPDATE SET "storedAt" = excluded."storedAt"`
)

export class Batch implements Committed {
  readonly results = new Map<Change, unknown>()
  /** The entries that other changes give rise to. */
  readonly #entries: Array<Appended> = []

  constructor(
    readonly changes: ReadonlyArray<Change>,
    readonly news: News
  ) {}

  /** A lease's own changes go in the order in which a driver makes them: waits, then its release. */
  async writeAll(tx: Transaction): Promise<void> {
    const { news } = this
    const plans = new Map(this.#ofKind("PutPlan").map(({ digest, graph, at }) => [digest, [digest, graph, at]]))
    await query(tx, planStatement, [...plans.values()])
    await this.#resolve("Admit", (admissions) => admit(tx, admissions, this.#entries, news))
    await putWaits(tx, this.#ofKind("PutWait"), news)
    const commands = this.#ofKind("Command")
    // A command may claim a run that was admitted just now, and the new epoch would fence out its opening.
    if (commands.length > 0) await append(tx, this.#entries.splice(0), news)
    for (const command of commands) this.results.set(command, await command.run(tx, news))
    await this.#resolve("EndRound", (ends) => endRounds(tx, ends, this.#entries, news))
    await release(tx, this.#ofKind("Release"), news)
    await this.writeJournal(tx)
  }

  writeJournal(sql: Sql): Promise<void> {
    return this.#resolve("Append", (appends) =>
      append(
        sql,
        [...appends.map(({ lease, entry, begins }) => ({ lease, entry: entry(), begins })), ...this.#entries],
        this.news
      )
    )
  }

  #ofKind<Tag extends Change["_tag"]>(tag: Tag) {
    return this.changes.filter((change): change is Extract<Change, { _tag: Tag }> => change._tag === tag)
  }

  async #resolve<Tag extends Change["_tag"]>(
    tag: Tag,
    write: (changes: ReadonlyArray<Extract<Change, { _tag: Tag }>>) => Promise<ReadonlyArray<Results[Tag]>>
  ): Promise<void> {
    const changes = this.#ofKind(tag)
    const results = await write(changes)
    for (const [position, change] of changes.entries()) this.results.set(change, results[position])
  }
}

/** One statement is atomic by itself, and costs a third of a transaction. */
export const isOneStatement = (changes: ReadonlyArray<Change>): boolean =>
  changes.every(({ _tag }) => _tag === "Append")

export const commitTo =
  (client: PrismaClient, outbox?: Outbox): Commit =>
  async (changes) => {
    const batch = new Batch(changes, new News(outbox))
    if (isOneStatement(changes)) await batch.writeJournal(client)
    else await client.$transaction((tx) => batch.writeAll(tx))
    return batch
  }
