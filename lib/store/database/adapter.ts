/**
 * Prisma's libsql adapter, held to one connection.
 *
 * The stock client gives its connection away to each transaction and opens another, which forgets every PRAGMA and
 * leaks file handles. Sharing one is safe because the adapter holds a mutex for the whole of a transaction.
 */
import { PrismaLibSql } from "@prisma/adapter-libsql"
import type { SqlDriverAdapter } from "@prisma/driver-adapter-utils"
import type Sqlite from "libsql"
import { type Query, type Result, Statements } from "./Statements.ts"

const mayWrite = /^\s*(INSERT|UPDATE|DELETE|REPLACE|WITH)\b/i

/** Just what the adapter calls of a client. */
class SharedClient {
  readonly #connection: Sqlite.Database
  readonly #statements: Statements

  constructor(connection: Sqlite.Database) {
    this.#connection = connection
    this.#statements = new Statements(connection)
  }

  execute(query: Query): Result {
    this.#checkOpen()
    if (!mayWrite.test(query.sql)) return this.#statements.run(query)
    // A lone write takes its lock through `#begin` too, so that the statement itself never meets one.
    this.#begin()
    try {
      const result = this.#statements.run(query)
      this.#connection.exec("COMMIT")
      return result
    } catch (error) {
      this.#rollBack()
      throw error
    }
  }

  transaction() {
    this.#checkOpen()
    this.#begin()
    let hasEnded = false
    // A statement that comes late must neither commit by itself nor join the next transaction.
    const checkOngoing = () => {
      if (hasEnded || !this.isInTransaction) throw new Error("The transaction is closed.")
    }
    const rollback = () => {
      if (!hasEnded) this.#rollBack()
      hasEnded = true
    }
    const commit = () => {
      checkOngoing()
      try {
        this.#connection.exec("COMMIT")
        hasEnded = true
      } finally {
        rollback()
      }
    }
    const execute = (query: Query) => {
      checkOngoing()
      return this.#statements.run(query)
    }
    return { execute, commit, rollback }
  }

  // The connection belongs to whoever opened it.
  close(): void {}

  get isInTransaction(): boolean {
    return this.#connection.open && this.#connection.inTransaction
  }

  #checkOpen(): void {
    if (!this.#connection.open) throw new Error("The database is closed.")
  }

  /**
   * libsql does not reset a prepared statement that fails, and while one that met a lock lingers, SQLite acknowledges
   * later writes without committing them. `exec` leaves nothing behind.
   */
  #begin(): void {
    this.#connection.exec("BEGIN IMMEDIATE")
  }

  /** SQLite leaves a transaction open after a COMMIT that fails, and ends it by itself after some other failures. */
  #rollBack(): void {
    if (this.isInTransaction) this.#connection.exec("ROLLBACK")
  }
}

type Client = ReturnType<PrismaLibSql["createClient"]>

/** A Prisma driver adapter that sends everything through `connection`. */
export class SingleConnectionAdapter extends PrismaLibSql {
  readonly #client: SharedClient
  #connected: Promise<SqlDriverAdapter> | undefined

  constructor(connection: Sqlite.Database) {
    super({ url: ":memory:" })
    this.#client = new SharedClient(connection)
  }

  /** Whoever asks gets the same one, since its mutex is what keeps transactions apart. */
  override connect(): Promise<SqlDriverAdapter> {
    return (this.#connected ??= super.connect())
  }

  override createClient(): Client {
    return this.#client as unknown as Client
  }

  /**
   * A statement is over before it returns, so one that finds no transaction open need not take the mutex, which costs
   * half as much again. Gives the count of rows written, or nothing if it must wait its turn.
   */
  executeIfFree(query: Query): number | undefined {
    return this.#client.isInTransaction ? undefined : this.#client.execute(query).rowsAffected
  }
}
