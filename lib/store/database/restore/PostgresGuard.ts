/**
 * Notices a restore of a PostgreSQL schema, also under a worker that stays up.
 *
 * A server cannot be replaced without breaking its connections, so each new one is checked before it is used. Where
 * connections survive, as behind a pooler, the worker finds its count set back when it next raises it.
 */
import { setTimeout } from "node:timers/promises"
import pg from "pg"
import { fenceOpenRuns } from "../../status/restore.ts"
import type { Sql } from "../direct.ts"
import type { Address } from "../postgres/address.ts"
import { exclusively } from "../postgres/migrate.ts"
import { watched } from "../postgres/watched.ts"
import { assess, type Assessment, type History, historySetting, type Known } from "./assess.ts"
import { type Held, holdOnPostgres } from "./hold.ts"
import type { GuardOptions, RestoreGuard, StartGuard } from "./RestoreGuard.ts"
import { readServerOrigin, type ServerOrigin } from "./serverOrigin.ts"
import { type Progress, WorkerMarks } from "./workerMarks.ts"

/** An idle worker raises its count too, so that it knows of a restore which lost only other workers' commits. */
const raiseMillis = 2_000
/** How long the workers that were there get to confirm that a failover lost nothing. */
const confirmation = { tries: 12, millis: 500 }
const keepRowsMillis = 30 * 86_400_000

const raiseStatement = `UPDATE "WorkerProgress"
  SET "count" = "count" + 1, "at" = (extract(epoch FROM clock_timestamp()) * 1000)::float8
  WHERE "id" = $1 AND "count" >= $2 RETURNING "count"::float8 AS "count", "at"`

const putHistory = `INSERT INTO "Setting" ("name", "value") VALUES ('${historySetting}', $1)
  ON CONFLICT ("name") DO UPDATE SET "value" = excluded."value"`

// The sequence named `birthmark` detects a restored dump: its value is its own object id, which a dump does not keep.
// It is made anew here, because each restore of a dump into a new cluster would give the old one the same object id.
const renewDumpCheck = `DROP SEQUENCE birthmark; CREATE SEQUENCE birthmark;
  SELECT setval('birthmark', 'birthmark'::regclass::oid::bigint)`

// A worker that stayed up still has writes for claims and runs that were lost. No epoch or run number from now on may
// match those. What the workers held is taken back as from a dead one.
const fenceWorkers = `DELETE FROM "Worker"; DELETE FROM "WorkspaceHold";
  ${fenceOpenRuns};
  UPDATE "QueueItem" SET "owner" = 'restored' WHERE "state" = 'processing';
  SELECT setval(name, nextval(name) + 1000000) FROM pg_get_serial_sequence('"Run"', 'no') AS name`

type Raised = Omit<Progress, "id">

class PostgresGuard implements RestoreGuard {
  readonly #marks: WorkerMarks | undefined
  /** One connection of its own, so that it never waits for a commit that waits for it. */
  readonly #pool: pg.Pool
  #known: Known | undefined
  #isTicking = false
  #hasComplained = false

  constructor(
    readonly address: Address,
    readonly options: GuardOptions
  ) {
    this.#marks = options.directory === undefined ? undefined : new WorkerMarks(options.directory)
    const onConnect = (connection: pg.ClientBase) => this.check(connection)
    this.#pool = new pg.Pool({ ...watched(address.config), max: 1, idleTimeoutMillis: 0, onConnect })
    // The next tick connects anew.
    this.#pool.on("error", () => undefined)
  }

  async start(): Promise<void> {
    ;(await this.#pool.connect()).release()
  }

  readonly repeated = { everyMillis: raiseMillis, check: () => this.#tick(this.address.isPooled) }

  async raiseCount(sql: Sql): Promise<() => void> {
    const { progress } = this.#known!
    const [raised] = await sql.$queryRawUnsafe<Array<Raised>>(raiseStatement, progress.id, progress.count)
    if (raised) return () => this.#keep({ id: progress.id, ...raised })
    // If this fails, so does the next regular tick, which is logged.
    this.#tick(true).catch(() => undefined)
    throw new Error("it lacks commits that this worker had made, and is being checked for a restore")
  }

  async close(): Promise<void> {
    await this.#pool.end()
  }

  /** Holds the open work of a restored database, and otherwise notes this worker and this server in it. */
  async check(connection: pg.ClientBase): Promise<void> {
    const origin = await readServerOrigin(connection)
    const look = () => assess(connection, origin, this.#known, this.#marks)
    let first = await look()
    for (let tries = 0; first.awaitsWorker && tries < confirmation.tries; tries++) {
      await setTimeout(confirmation.millis)
      first = await look()
    }
    if (first.isSettled) return

    const settled = await exclusively(connection, this.address.schema, async () => {
      // Another connection may have got there first.
      const assessment = await look()
      return assessment.isSettled ? undefined : settle(connection, assessment, origin)
    })
    if (!settled) return
    const { history, progress } = (this.#known = settled)
    this.#onDisk((marks) => {
      marks.write(history.id, progress)
      marks.removeOlder(history.id, progress)
    })
    if (settled.held) this.options.onRestore(settled.held)
  }

  async #tick(checksFirst: boolean): Promise<void> {
    if (this.#isTicking) return
    this.#isTicking = true
    const tick = async () => {
      const connection = await this.#pool.connect()
      try {
        if (checksFirst) await this.check(connection)
        const { id, count } = this.#known!.progress
        const [raised] = (await connection.query<Raised>(raiseStatement, [id, count])).rows
        if (raised) this.#keep({ id, ...raised })
        else await this.check(connection)
      } finally {
        connection.release()
      }
    }
    await tick().finally(() => (this.#isTicking = false))
  }

  #keep(progress: Progress): void {
    const { history, progress: last } = this.#known!
    if (progress.id !== last.id || progress.count <= last.count) return
    this.#known = { history, progress }
    this.#onDisk((marks) => marks.write(history.id, progress))
  }

  #onDisk(change: (marks: WorkerMarks) => void): void {
    try {
      if (this.#marks) change(this.#marks)
    } catch (error) {
      if (!this.#hasComplained) this.options.onUnwritable(error as Error)
      this.#hasComplained = true
    }
  }
}

/** Begins a new history after a restore, so that the marks of the old one raise no second alarm. */
const settle = async (
  connection: pg.ClientBase,
  { now, evidence, ...found }: Assessment,
  origin: ServerOrigin
): Promise<Known & { readonly held: Held | undefined }> => {
  let held: Held | undefined
  if (evidence !== undefined) {
    await connection.query(`${fenceWorkers}; ${renewDumpCheck}`)
    held = await holdOnPostgres(connection, evidence, now)
  }
  const { id, since } = (held ? undefined : found.history) ?? { id: crypto.randomUUID(), since: now }
  const history: History = {
    id,
    since,
    timeline: origin.timeline ?? found.history?.timeline,
    backupEnd: origin.backupEnd
  }
  await connection.query(putHistory, [JSON.stringify(history)])
  const progress = { id: crypto.randomUUID(), count: 0, at: now }
  await connection.query(`INSERT INTO "WorkerProgress" ("id", "count", "at") VALUES ($1, 0, $2)`, [progress.id, now])
  await connection.query(`DELETE FROM "WorkerProgress" WHERE "at" < $1`, [now - keepRowsMillis])
  return { history, progress, held }
}

/** Gives pools the hook that checks each new connection, for as long as an engine has a guard on them. */
export const guardConnections = (address: Address) => {
  const guards = new Set<PostgresGuard>()
  const onConnect = async (connection: pg.ClientBase) => {
    for (const guard of guards) await guard.check(connection)
  }
  const startGuard: StartGuard = async (options) => {
    const guard = new PostgresGuard(address, options)
    const close = () => {
      guards.delete(guard)
      return guard.close()
    }
    await guard.start().catch((error: unknown) => close().then(() => Promise.reject(error)))
    guards.add(guard)
    return { raiseCount: (sql) => guard.raiseCount(sql), repeated: guard.repeated, close }
  }
  return { onConnect, startGuard }
}
