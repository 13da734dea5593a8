/** Counts of starts and ends by time. Each window has rows of its own, so a chart reads one row a point. */
import type { Transaction } from "../database/Database.ts"
import { hasEnded } from "../entries.ts"
import { query } from "../queries/query.ts"
import {
  among,
  execute,
  type Fragment,
  greatest,
  integer,
  lookUp,
  selectRows,
  sql,
  tableOf,
  texts
} from "../sql/index.ts"
import { addDuration, addHistogram, type Histogram } from "./histogram.ts"

const minute = 60_000
const hour = 60 * minute

export const windows = {
  "1h": { step: minute, steps: 60 },
  "24h": { step: hour, steps: 24 },
  "7d": { step: 6 * hour, steps: 28 },
  "30d": { step: 24 * hour, steps: 30 }
}
export type Window = (typeof windows)[keyof typeof windows]

/** Where a window begins. Its last step is the one under way. */
export const startOf = ({ step, steps }: Window, now: number): number => (Math.floor(now / step) - steps + 1) * step

export const allFlows = ""

export interface Tallied {
  readonly no: number
  readonly flow: string
  readonly status: string
  readonly fault: string | null
  readonly createdAt: number
  readonly finishedAt: number | null
}

export interface Activity {
  started: number
  completed: number
  failed: number
  cancelled: number
  readonly durations: Histogram
}

export type Tally = Activity & { readonly step: number; readonly flow: string; readonly at: number }

export const noActivity = (): Activity => ({ started: 0, completed: 0, failed: 0, cancelled: 0, durations: [] })

export const addActivity = (into: Activity, other: Activity): Activity => {
  for (const count of ["started", "completed", "failed", "cancelled"] as const) into[count] += other[count]
  addHistogram(into.durations, other.durations)
  return into
}

const keyTypes = { step: "float8", flow: "text", at: "float8" } as const
const tallyTypes = {
  ...keyTypes,
  started: "bigint",
  completed: "bigint",
  failed: "bigint",
  cancelled: "bigint",
  durations: "text"
} as const
const failureTypes = { ...keyTypes, fault: "text", lastAt: "float8" } as const
const columns = Object.keys(tallyTypes) as Array<keyof Tally>

const selectTallies = async (client: Transaction, statement: Fragment): Promise<Array<Tally>> =>
  (await selectRows<Omit<Tally, "durations"> & { durations: string }>(client, columns, statement)).map((row) => ({
    ...row,
    durations: JSON.parse(row.durations) as Histogram
  }))

interface News {
  readonly started: ReadonlyArray<Tallied>
  readonly ended: ReadonlyArray<Tallied>
}

const gather = ({ started, ended }: News, now: number) => {
  const tallies = new Map<string, Tally>()
  const tallyAt = (step: number, flow: string, at: number) => {
    const key = `${step} ${at} ${flow}`
    return tallies.get(key) ?? tallies.set(key, { step, flow, at, ...noActivity() }).get(key)!
  }
  const failures: Array<Record<keyof typeof failureTypes, unknown>> = []
  for (const window of Object.values(windows)) {
    const { step } = window
    const talliesOf = (flow: string, time: number) =>
      time < startOf(window, now) ? [] : [flow, allFlows].map((name) => tallyAt(step, name, time - (time % step)))
    for (const run of started) for (const tally of talliesOf(run.flow, run.createdAt)) tally.started++
    for (const { flow, status, fault, createdAt, finishedAt } of ended) {
      if (!hasEnded(status)) continue
      const own = talliesOf(flow, finishedAt!)
      for (const tally of own) {
        tally[status]++
        if (status === "completed") addDuration(tally.durations, finishedAt! - createdAt)
      }
      if (own[0] && fault !== null) failures.push({ step, at: own[0].at, flow, fault, lastAt: finishedAt })
    }
  }
  return { tallies: [...tallies.values()], failures, tallyAt }
}

/** Call it while holding the `index` lock of `takeTurn`. It also drops the rows that have left their window. */
export const addToTallies = async (client: Transaction, news: News, now: number): Promise<void> => {
  const { tallies, failures, tallyAt } = gather(news, now)
  if (tallies.length === 0) return
  const known = await selectTallies(
    client,
    sql`SELECT t.* FROM ${tableOf(keyTypes, tallies)} AS k
      ${lookUp("Tally", "t", sql`t.step = k.step AND t.flow = k.flow AND t.at = k.at`)}`
  )
  for (const row of known) addActivity(tallyAt(row.step, row.flow, row.at), row)
  await execute(
    client,
    sql`INSERT INTO "Tally" (step, flow, "at", started, completed, failed, cancelled, durations)
      SELECT step, flow, "at", started, completed, failed, cancelled, durations FROM ${tableOf(tallyTypes, tallies)} AS t
      WHERE TRUE ON CONFLICT (step, flow, "at") DO UPDATE SET started = excluded.started, completed = excluded.completed,
        failed = excluded.failed, cancelled = excluded.cancelled, durations = excluded.durations`
  )
  await execute(
    client,
    sql`INSERT INTO "FailureTally" AS known (step, "at", flow, fault, "count", "lastAt")
      SELECT step, "at", flow, fault, count(*), max("lastAt") FROM ${tableOf(failureTypes, failures)} AS f GROUP BY 1, 2, 3, 4
      ON CONFLICT (step, "at", flow, fault) DO UPDATE
      SET "count" = known."count" + excluded."count", "lastAt" = ${greatest}(known."lastAt", excluded."lastAt")`
  )

  if (known.length === tallies.length) return
  const OR = Object.values(windows).map((window) => ({ step: window.step, at: { lt: startOf(window, now) } }))
  await client.tally.deleteMany({ where: { OR } })
  await client.failureTally.deleteMany({ where: { OR } })
}

export const findTallies = (flows: ReadonlyArray<string>, step: number, from: number) =>
  query((client) =>
    selectTallies(
      client,
      sql`SELECT * FROM "Tally" WHERE step = ${step} AND flow IN ${among(texts(flows))} AND "at" >= ${from}`
    )
  )

export const findFailureGroups = (step: number, from: number, limit: number) =>
  query((client) =>
    selectRows<{ flow: string; fault: string; count: number; lastAt: number }>(
      client,
      ["flow", "fault", "count", "lastAt"],
      sql`SELECT flow, fault, sum("count") AS "count", max("lastAt") AS "lastAt" FROM "FailureTally"
        WHERE step = ${step} AND "at" >= ${from} GROUP BY flow, fault ORDER BY 3 DESC, 4 DESC, 1, 2 LIMIT ${integer(limit)}`
    )
  )
