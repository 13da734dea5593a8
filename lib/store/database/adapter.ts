/**
 * Prisma's libsql adapter, held to one connection.
 *
 * The stock client gives its connection away to each transaction and opens another, which forgets every PRAGMA and
 * leaks file handles. Sharing one is safe because the adapter holds a mutex for the whole of a transaction.
 */
import { type InStatement, type ResultSet, Sqlite3Client, Sqlite3Transaction } from "@libsql/client/sqlite3"
import { PrismaLibSql } from "@prisma/adapter-libsql"
import type { SqlDriverAdapter } from "@prisma/driver-adapter-utils"
import type Sqlite from "libsql"
import { reusingStatements } from "./statements.ts"

/**
 * Begins or ends a transaction. libsql does not reset a prepared statement that fails, and while one that met a lock
 * lingers, SQLite acknowledges later writes without committing them. `exec` leaves nothing behind.
 */
const control = (connection: Sqlite.Database, sql: "BEGIN IMMEDIATE" | "COMMIT") => {
  if (!connection.open) throw new Error("The database is closed.")
  connection.exec(sql)
}

const mayWrite = /^\s*(INSERT|UPDATE|DELETE|REPLACE|WITH)\b/i

class SharedTransaction extends Sqlite3Transaction {
  readonly #connection: Sqlite.Database
  #ended = false

  constructor(connection: Sqlite.Database) {
    super(connection, "number")
    this.#connection = connection
  }

  // A statement that comes late must neither commit by itself nor join the next transaction.
  override get closed(): boolean {
    return this.#ended || !this.#connection.open || !this.#connection.inTransaction
  }

  override async commit(): Promise<void> {
    if (this.closed) throw new Error("The transaction is closed.")
    try {
      control(this.#connection, "COMMIT")
    } finally {
      // SQLite leaves the transaction open after a COMMIT that fails.
      this.close()
    }
  }

  override async rollback(): Promise<void> {
    this.close()
  }

  override close(): void {
    if (!this.closed) this.#connection.exec("ROLLBACK")
    this.#ended = true
  }
}

class SharedClient extends Sqlite3Client {
  readonly #connection: Sqlite.Database

  constructor(connection: Sqlite.Database) {
    super("", {}, connection, "number")
    this.#connection = connection
  }

  override async transaction(): Promise<SharedTransaction> {
    control(this.#connection, "BEGIN IMMEDIATE")
    return new SharedTransaction(this.#connection)
  }

  // The connection belongs to whoever opened it.
  override close(): void {}

  override async execute(statement: InStatement): Promise<ResultSet> {
    if (!this.#connection.open) throw new Error("The database is closed.")
    if (!mayWrite.test(typeof statement === "string" ? statement : statement.sql)) return super.execute(statement)
    // A lone write takes its lock through `control` too, so that the statement itself never meets one.
    const transaction = await this.transaction()
    try {
      const result = await transaction.execute(statement)
      await transaction.commit()
      return result
    } finally {
      transaction.close()
    }
  }
}

/** A Prisma driver adapter that sends everything through `connection`. */
export class SingleConnectionAdapter extends PrismaLibSql {
  readonly #connection: Sqlite.Database
  #connected: Promise<SqlDriverAdapter> | undefined

  constructor(connection: Sqlite.Database) {
    super({ url: ":memory:" })
    this.#connection = connection
  }

  /** Whoever asks gets the same one, since its mutex is what keeps transactions apart. */
  override connect(): Promise<SqlDriverAdapter> {
    return (this.#connected ??= super.connect())
  }

  override createClient(): SharedClient {
    return new SharedClient(reusingStatements(this.#connection))
  }
}
