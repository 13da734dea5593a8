/** What a PostgreSQL server shows any role of where its data came from. */
import pg from "pg"

export interface ServerOrigin {
  /** It rises with each failover and each point-in-time recovery. */
  readonly timeline?: number | undefined
  /** Where the base backup ended that the server was started from. It shows only until the next checkpoint. */
  readonly backupEnd?: string | undefined
}

const timeline = `SELECT ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::int AS "value"`

// A base backup ends by closing its WAL file, so the checkpoint that ends its recovery is the first record of the next,
// after the header of 40 bytes. That of a clean shutdown may be too, but only a recovery resets the statistics.
const backupEnd = `SELECT checkpoint_lsn::text AS "value" FROM pg_control_checkpoint(), pg_stat_archiver
  WHERE checkpoint_lsn = redo_lsn AND (pg_walfile_name_offset(checkpoint_lsn)).file_offset = 40
    AND stats_reset >= pg_postmaster_start_time()`

/** Call it outside a transaction, because some hosted servers refuse these functions. */
export const readServerOrigin = async (connection: pg.ClientBase): Promise<ServerOrigin> => {
  const ask = <Value>(text: string) =>
    connection.query<{ value: Value }>(text).then(
      ({ rows }) => rows[0]?.value,
      (error: unknown) => (error instanceof pg.DatabaseError ? undefined : Promise.reject(error))
    )
  return { timeline: await ask<number>(timeline), backupEnd: await ask<string>(backupEnd) }
}

/** Says how the server differs from the `known` one, if it may have been restored. `pg_upgrade` lowers the timeline. */
export const describeChange = (known: ServerOrigin, now: ServerOrigin): string | undefined => {
  if ((now.timeline ?? 0) > (known.timeline ?? Infinity)) {
    return "Its server was recovered to a point in time or has failed over, and no worker could confirm that nothing was lost."
  }
  const isNewBackup = now.backupEnd !== undefined && now.backupEnd !== known.backupEnd
  return isNewBackup ? "Its server was started from a base backup." : undefined
}
