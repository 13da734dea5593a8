/** Decides whether a PostgreSQL schema has been restored. It only reads. */
import type { ClientBase } from "pg"
import { declaredSetting } from "./hold.ts"
import { describeChange, type ServerOrigin } from "./serverOrigin.ts"
import type { Progress, WorkerMarks } from "./workerMarks.ts"

export const historySetting = "history"

/** The life of a database from its first start, or from the last restore that was noticed. */
export interface History extends ServerOrigin {
  readonly id: string
  readonly since: number
}

/** What a running worker remembers. */
export interface Known {
  readonly history: History
  readonly progress: Progress
}

export interface Assessment {
  /** The database's time. */
  readonly now: number
  readonly history: History | undefined
  /** How a restore shows, if it does. */
  readonly evidence: string | undefined
  /** The evidence fits a failover that lost nothing too, and a worker that was there may yet say so. */
  readonly awaitsWorker: boolean
  /** The database has this worker's row and this server's origin, so there is nothing to write. */
  readonly isSettled: boolean
}

// The sequence named `birthmark` holds its own object id. A dump keeps the value and not the id, so the two then differ.
const stateStatement = `SELECT (extract(epoch FROM clock_timestamp()) * 1000)::float8 AS "now",
  pg_is_in_recovery() AS "isStandby",
  NOT EXISTS (SELECT 1 FROM birthmark WHERE last_value = tableoid::bigint) AS "isFromDump",
  (SELECT "value" FROM "Setting" WHERE "name" = '${declaredSetting}') AS "declared",
  EXISTS (SELECT 1 FROM "Worker") AS "hasWorkers",
  (SELECT "value" FROM "Setting" WHERE "name" = '${historySetting}') AS "history"`

type State = Record<"isStandby" | "isFromDump" | "hasWorkers", boolean> &
  Record<"history" | "declared", string | null> & { now: number }

const progressStatement = `SELECT min("at") AS "oldest", max("at") AS "newest",
  json_object_agg("id", "count") FILTER (WHERE "id" = ANY ($1)) AS "counts" FROM "WorkerProgress"`

type Recorded = { oldest: number | null; newest: number | null; counts: Record<string, number> | null }

/** A mark this close to the database's last progress is from a worker that was there to the end. */
const recentMillis = 10_000

const lostCommits = "It lacks commits that a worker had made."

export const assess = async (
  connection: ClientBase,
  origin: ServerOrigin,
  known: Known | undefined,
  onDisk: WorkerMarks | undefined
): Promise<Assessment> => {
  const { now, ...state } = (await connection.query<State>(stateStatement)).rows[0]!
  // It may be promoted while this connection lasts, and what it has lost is only known then.
  if (state.isStandby) throw new Error("Connection terminated, since the database takes no writes")
  const history = state.history === null ? undefined : (JSON.parse(state.history) as History)
  const found = (evidence: string | undefined) => ({ now, history, evidence, awaitsWorker: false, isSettled: false })
  if (state.declared !== null) return found(state.declared)
  if (state.isFromDump) return found("It was loaded from a dump.")
  // A later history means that another worker has dealt with a restore already.
  if (known && (history?.since ?? 0) < known.history.since) return found(lostCommits)
  if (!history) return found(undefined)

  const own = known?.history.id === history.id ? known.progress : undefined
  // They are read before the rows, so a worker that goes on meanwhile cannot seem to be ahead.
  const marks = [...(own ? [own] : []), ...(onDisk?.read(history.id) ?? [])]
  const recorded = await connection.query<Recorded>(progressStatement, [marks.map(({ id }) => id)])
  const { oldest, newest, counts } = recorded.rows[0]!
  const isLost = ({ id, count, at }: Progress) => {
    const kept = counts?.[id]
    // The oldest rows are deleted in time.
    return kept === undefined ? at >= (oldest ?? 0) : kept < count
  }
  if (marks.some(isLost)) return found(lostCommits)

  const change = describeChange(history, origin)
  const isConfirmed = marks.some(({ at }) => at >= (newest ?? 0) - recentMillis)
  if (change !== undefined && !isConfirmed) return { ...found(change), awaitsWorker: state.hasWorkers }
  const hasRow = own !== undefined && counts?.[own.id] !== undefined
  return { ...found(undefined), isSettled: hasRow && change === undefined && history.timeline === origin.timeline }
}
