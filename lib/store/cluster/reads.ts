/** What a worker reads in order to keep up with the others. */
import { setTimeout } from "node:timers/promises"
import type { PrismaClient } from "../database/Database.ts"
import { markPostgres } from "../database/dialect.ts"
import { type Direct, directOf, withDirect } from "../database/direct.ts"
import { mayPass } from "../database/postgres/errors.ts"
import type { ItemPlace } from "../loops/model.ts"
import type { RoundNo } from "../loops/read.ts"
import { noticesSetting } from "../outbox/shared.ts"
import { given, isAmong, joinFromFew, listed, prepared } from "../sql/index.ts"
import { isClaimable, queuedRun } from "../status/index.ts"
import type { Completed } from "../write/changes.ts"

export interface Polled {
  /** The database's time. */
  readonly now: number
  readonly hasWork: boolean
  readonly hasSuspects: boolean
  readonly hasItems: boolean
  readonly dueAt: number | null
  /** Some worker has missed its reports, so it is worth asking pg-boss whether one has died. */
  readonly hasSilence: boolean
  /** Changes with the workers, their flows, and the notices that consoles ask for. */
  readonly roster: string | null
}

const silenceMillis = 6_000

const pollStatement = prepared`SELECT (extract(epoch FROM clock_timestamp()) * 1000)::float8 AS "now",
  EXISTS (SELECT 1 FROM "Run" WHERE ${isClaimable(queuedRun, "any")}) AS "hasWork",
  EXISTS (SELECT 1 FROM "Run" WHERE ${isClaimable(queuedRun, "suspect")}) AS "hasSuspects",
  EXISTS (SELECT 1 FROM "QueueItem" WHERE "state" = 'pending') AS "hasItems",
  (SELECT min("dueAt") FROM "Wait") AS "dueAt",
  EXISTS (SELECT 1 FROM "Worker" WHERE abs("seenAt" - extract(epoch FROM now()) * 1000) > ${silenceMillis}) AS "hasSilence",
  (SELECT md5(string_agg(concat("id", "flows", "draining", "capacity"), '' ORDER BY "id")
    || COALESCE((SELECT "value" FROM "Setting" WHERE "name" = '${noticesSetting}'), '')) FROM "Worker") AS "roster"`

export const pollDatabase = async (client: PrismaClient): Promise<Polled> =>
  (await directOf(client)!.$queryRawUnsafe<[Polled]>(pollStatement.postgres))[0]

export interface RunState {
  readonly no: number
  readonly id: string
  readonly status: string
  readonly epoch: number
  readonly wakes: number
  readonly cancelRequestedAt: number | null
}

const statesStatement = prepared`SELECT "no", "id", "status", "epoch", "wakes", "cancelRequestedAt" FROM "Run" WHERE "no" ${isAmong(listed)}`

export const findRunStates = (client: PrismaClient, runNos: ReadonlyArray<number>) =>
  statesStatement.query<RunState>(client, runNos)

const completedColumns = `w."runNo", w."round", w."name", w."exit", w."settledAt", w."settledRank"`
const isNewlyDone = `w."state" = 'done' AND w."settledRank" > g."wakes"`

const completionsStatement = prepared`${given("runNo", "wakes")}
    SELECT ${completedColumns}
    FROM given g JOIN "Run" r ON r."no" = g."runNo" JOIN "Wait" w ON w."runNo" = r."no" AND w."round" = r."round"
    WHERE ${isNewlyDone} ORDER BY w."settledRank"`

/** The waits of each run's current round that were completed after it had been woken this many times. */
export const completionsSince = (client: PrismaClient, runs: ReadonlyArray<readonly [runNo: number, wakes: number]>) =>
  completionsStatement.query<Completed>(client, runs)

const ofItemsStatement = prepared`${given("runNo", "round", "wakes", "loopNo", "itemNo")}
    SELECT ${completedColumns} FROM given g ${joinFromFew} "Wait" w ON w."runNo" = g."runNo" AND w."round" = g."round"
      AND w."loopNo" = g."loopNo" AND w."itemNo" = g."itemNo" WHERE ${isNewlyDone}
    UNION ALL SELECT ${completedColumns} FROM given g ${joinFromFew} "Wait" w ON w."runNo" = g."runNo" AND w."round" = g."round"
      AND w."loopNo" IS NULL WHERE g."loopNo" IS NULL AND ${isNewlyDone}
    ORDER BY "settledRank"`

/** The same for a round with loops. It reads only the round's own waits and those of these items, not every item's. */
export const completionsInItemsSince = (
  client: PrismaClient,
  { runNo, round }: RoundNo,
  wakes: number,
  items: ReadonlyArray<ItemPlace>
) => {
  const places = [[null, null], ...items.map(({ loopNo, itemNo }) => [loopNo, itemNo])]
  return ofItemsStatement.query<Completed>(
    client,
    places.map((place) => [runNo, round, wakes, ...place])
  )
}

const retryMillis = 250

/** A client for reads that a run depends on. They wait for a database that is away, rather than fail the run. */
export const retryingReads = (client: PrismaClient, hasGivenUp: () => boolean): PrismaClient => {
  const retrying = async <A>(read: () => Promise<A>): Promise<A> => {
    while (true) {
      try {
        return await read()
      } catch (error) {
        if (!mayPass(error) || hasGivenUp()) throw error
        await setTimeout(retryMillis)
      }
    }
  }
  const direct = directOf(client)!
  const readRaw = (text: string, ...args: Array<unknown>) => retrying(() => direct.$queryRawUnsafe(text, ...args))
  const extended = client.$extends({
    query: { $allOperations: ({ args, query: read }) => retrying<unknown>(() => read(args)) }
  })
  const retryingDirect = { ...direct, $queryRawUnsafe: readRaw } as Direct
  return withDirect(markPostgres(extended), retryingDirect) as unknown as PrismaClient
}
