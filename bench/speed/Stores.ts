/** Empty databases for trials, and plain SQL on them. */
import Sqlite from "libsql"
import { mkdirSync, mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import pg from "pg"
import { Cluster } from "../../lib/store/database/test-support/Cluster.ts"

export type StoreKind = "sqlite" | "postgres" | "embedded"

export interface Connection {
  run(sql: string): Promise<unknown>
  /** The first column of the first row. */
  ask(sql: string): Promise<number>
}

export interface Store {
  readonly kind: StoreKind
  readonly url: string
}

const onSqlite = async <A>(url: string, use: (connection: Connection) => Promise<A>): Promise<A> => {
  const database = new Sqlite(url.slice("file:".length))
  return use({
    run: async (sql) => database.exec(sql),
    ask: async (sql) => Number((database.prepare(sql).raw().get() as Array<unknown>)[0])
  }).finally(() => database.close())
}

const onPostgres = async <A>(url: string, use: (connection: Connection) => Promise<A>): Promise<A> => {
  const client = new pg.Client({ connectionString: url, options: "-c search_path=signalbox,public" })
  await client.connect()
  return use({
    run: (sql) => client.query(sql),
    ask: async (sql) => Number(Object.values((await client.query<object>(sql)).rows[0]!)[0])
  }).finally(() => client.end())
}

export const connect = <A>({ kind, url }: Store, use: (connection: Connection) => Promise<A>): Promise<A> =>
  (kind === "postgres" ? onPostgres : onSqlite)(url, use)

export class Stores {
  readonly directory = mkdtempSync(join(tmpdir(), "signalbox-bench-"))
  #cluster: Promise<Cluster> | undefined
  #made = 0

  /** Lends an empty database. It is removed afterwards, so that no trial pays for another's vacuum or checkpoint. */
  async lend<A>(kind: StoreKind, use: (store: Store) => Promise<A>): Promise<A> {
    const name = `trial_${this.#made++}`
    if (kind !== "postgres") {
      const folder = join(this.directory, name)
      mkdirSync(folder)
      const url = kind === "sqlite" ? `file:${join(folder, "runs.db")}` : folder
      return use({ kind, url }).finally(() => rmSync(folder, { recursive: true, maxRetries: 5 }))
    }
    const { url } = await (this.#cluster ??= Cluster.start({ fsync: true }))
    const administer = (sql: string) => onPostgres(url, (connection) => connection.run(sql))
    await administer(`CREATE DATABASE ${name}`)
    return use({ kind, url: new URL(name, url).href }).finally(() => administer(`DROP DATABASE ${name}`))
  }

  async remove(): Promise<void> {
    await (await this.#cluster)?.remove()
    rmSync(this.directory, { recursive: true, force: true })
  }
}
