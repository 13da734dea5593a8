/**
 * Gives each pending run to a worker. The process that made it pending claims it in the same transaction if it can.
 * If not, that transaction adds a pg-boss job, which goes in the transaction that claims the run.
 */
import { createHash } from "node:crypto"
import { fromPrisma, type PgBoss } from "pg-boss"
import type { Transaction } from "../database/Database.ts"
import { parseEntry } from "../records.ts"
import { fixed, isAmong, listed, prepared, type Sql } from "../sql/index.ts"
import {
  type AmongWorkers,
  claim,
  claimWhilePlacesLast,
  isClaimable,
  namedRun,
  suspectAfter,
  type Claimant,
  type Wanted
} from "../status/index.ts"
import type { News } from "../write/changes.ts"
import { locking } from "../write/locks.ts"
import { queues } from "./queues.ts"

/** What decides which workers may have a run. */
export interface Need {
  /** The flow of its current round. A run that is only to be cancelled needs none. */
  readonly flow: string | undefined
  readonly heldBy?: string | undefined
  readonly declinedBy?: ReadonlyArray<string> | undefined
}

/** The worker in this process. */
export interface ClaimingWorker extends Claimant {
  readonly code: () => string
  /** Those that it has registered by name, while it takes runs. */
  readonly flows: () => Iterable<string>
  readonly mayDrive: (need: Need) => boolean
}

export type Declines = ReadonlyMap<number, Need["declinedBy"]>

interface JobData {
  readonly runNo: number
  readonly declinedBy?: Need["declinedBy"]
}

interface Pending {
  readonly no: number
  readonly epoch: number
  readonly code: string
  readonly isSuspect: boolean
  readonly need: Need
}

interface Row {
  readonly no: number
  readonly isClaimable: boolean
  readonly epoch: number
  readonly code: string
  readonly crashes: number
  readonly flow: string
  readonly opening: string | null
  readonly heldBy: string | null
  readonly cancelRequestedAt: number | null
}

const columns = fixed`"no", ${isClaimable(namedRun, "any")} AS "isClaimable", "epoch", "code", "crashes", "flow", "heldBy", "cancelRequestedAt",
  (SELECT "data" FROM "Entry" e WHERE "Run"."round" > 0 AND e."runNo" = "no" AND e."round" = "Run"."round" AND "seq" = 0) AS "opening"`

// Runs that are not pending are locked too. Otherwise one could become pending just as its job is deleted, and have none.
const lockStatement = prepared`${locking(fixed`"no" ${isAmong(listed)}`, columns)}`

const lockPending = async (tx: Sql, runNos: Iterable<number>, declines: Declines): Promise<Array<Pending>> =>
  (await lockStatement.query<Row>(tx, [...runNos]))
    .filter((run) => run.isClaimable)
    .map(({ no, epoch, code, crashes, opening, heldBy, cancelRequestedAt, ...run }) => {
      const { flow } = opening === null ? run : parseEntry("round", opening)
      const wanting = cancelRequestedAt === null ? { flow, declinedBy: declines.get(no) } : { flow: undefined }
      return { no, epoch, code, isSuspect: crashes >= suspectAfter, need: { ...wanting, heldBy: heldBy ?? undefined } }
    })

const numbersOf = (runs: ReadonlyArray<Pending>) => runs.map(({ no }) => no)

const groupOf = ({ flow, heldBy, declinedBy }: Need) =>
  createHash("sha256")
    .update(JSON.stringify([flow, heldBy, declinedBy]))
    .digest("base64url")

const hex = (value: number, digits: number) => value.toString(16).padStart(digits, "0")

/** A run's job keeps its id until the run is next claimed or cancelled, so offering it twice makes one job. */
const jobIdOf = ({ no, epoch, need }: Pending) => hex(no, 16) + hex(epoch, 15) + (need.flow === undefined ? "c" : "0")

export class RunDistributor {
  /** The groups of jobs that this worker has found not to be for it. */
  readonly #ignored = new Set<string>()

  constructor(
    readonly boss: PgBoss,
    readonly claimant: ClaimingWorker
  ) {}

  /** Call it when what `mayDrive` says may have changed. */
  reconsider(): void {
    this.#ignored.clear()
  }

  /** The last part of a transaction that made runs pending. */
  async distribute(tx: Sql, declines: Declines, news: News): Promise<void> {
    const pending = await lockPending(tx, news.changed, declines)
    const mine = pending.filter(({ isSuspect, need }) => !isSuspect && this.claimant.mayDrive(need))
    const { claims } = await claimWhilePlacesLast(tx, numbersOf(mine), this.claimant, news, this.#amongWorkers(mine))
    const taken = new Set(claims.map(({ runNo }) => runNo))
    const others = pending.filter(({ no }) => !taken.has(no))
    await this.#offer(tx, others, news)
  }

  /** Claims the run with this number, or up to this number of runs from a queue. Gives how many it looked at. */
  take(which: Wanted, argument: number) {
    return async (tx: Sql, news: News): Promise<number> => {
      const wanted: ReadonlyArray<JobData> =
        which === "named" ? [{ runNo: argument }] : await this.#fetch(tx, which, argument)
      const declines = new Map<number, Need["declinedBy"]>(wanted.map(({ runNo, declinedBy }) => [runNo, declinedBy]))
      const pending = await lockPending(tx, declines.keys(), declines)
      const mine = pending.filter(({ need }) => this.claimant.mayDrive(need))
      const others = pending.filter((run) => !mine.includes(run))
      for (const { need } of others) this.#ignored.add(groupOf(need))
      await claim(
        "named",
        numbersOf(mine),
        this.claimant.owner,
        this.claimant.now(),
        this.#amongWorkers(mine)
      )(tx, news)
      await this.#offer(tx, others, news)
      return wanted.length
    }
  }

  async #fetch(tx: Sql, which: "ordinary" | "suspect", batchSize: number) {
    const db = fromPrisma(tx)
    const jobs = await this.boss.fetch<JobData>(queues[which], { batchSize, ignoreGroups: [...this.#ignored], db })
    const ids = jobs.map(({ id }) => id)
    if (ids.length > 0) await this.boss.deleteJob(queues[which], ids, { db })
    return jobs.map(({ data }) => data)
  }

  #amongWorkers(runs: ReadonlyArray<Pending>): AmongWorkers {
    const notes = runs.map(({ no, code, need }) => [no, { code, declinedBy: need.declinedBy }] as const)
    return { code: this.claimant.code(), runs: new Map(notes) }
  }

  async #offer(tx: Sql, runs: ReadonlyArray<Pending>, news: News): Promise<void> {
    for (const isSuspect of [false, true]) {
      const jobs = runs
        .filter((run) => run.isSuspect === isSuspect)
        .map((run) => ({
          id: jobIdOf(run),
          // Oldest run first, as far as 32 bits can say.
          priority: -(run.no % 2 ** 31),
          data: { runNo: run.no, declinedBy: run.need.declinedBy } satisfies JobData,
          group: { id: groupOf(run.need) }
        }))
      if (jobs.length === 0) continue
      await this.boss.insert(isSuspect ? queues.suspect : queues.ordinary, jobs, { db: fromPrisma(tx) })
      news[isSuspect ? "hasSuspects" : "hasOffers"] = true
    }
  }
}

/** Has up to `limit` pending runs after this number handed out again, for a store that came without jobs. */
export const offerAgain = (after: number, limit: number) => async (tx: Transaction, news: News) => {
  const where = { status: "pending", no: { gt: after } }
  const runs = await tx.run.findMany({ where, orderBy: { no: "asc" }, take: limit, select: { no: true } })
  for (const { no } of runs) news.changed.add(no)
  news.hasWork ||= runs.length > 0
  return runs.at(limit - 1)?.no
}
