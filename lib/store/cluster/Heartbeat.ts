/** A worker holds one pg-boss job and keeps its heartbeat. When that stops, pg-boss gives the news to one survivor. */
import { fromPrisma, type PgBoss } from "pg-boss"
import type { PrismaClient } from "../database/Database.ts"
import { directOf } from "../database/direct.ts"
import { queues } from "./queues.ts"
import type { WorkerRow } from "./workers.ts"

/** The data of a worker's job. */
interface JobData {
  readonly job: string
  readonly session: string
}

/** pg-boss lets no job last a day. */
const renewAfterMillis = 3_600_000

const disconnect = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE application_name = $1 AND usename = current_user AND datname = current_database()
    AND EXISTS (SELECT 1 FROM "Worker" WHERE "job" = $2)`

// An idle worker does little else, and the query builder would double what that costs.
const report = `UPDATE "Worker" SET "flows" = $2, "active" = $3, "capacity" = $4, "draining" = $5, "seenAt" = $6 WHERE "id" = $1`

export class Heartbeat {
  job: string | null = null
  #heldSince = 0

  constructor(
    readonly boss: PgBoss,
    readonly client: PrismaClient,
    readonly session: string
  ) {}

  /** Takes a new job. Gives whether the worker was still known, and so still has its runs. */
  async renew(self: WorkerRow): Promise<boolean> {
    const job = crypto.randomUUID()
    const wasKnown = await this.client.$transaction(async (tx) => {
      const db = fromPrisma(tx)
      // Nobody else can fetch a job that is not yet committed.
      await this.boss.send(queues.alive, { job, session: this.session } satisfies JobData, { id: job, db })
      await this.boss.fetch(queues.alive, { db })
      const { count } = await tx.worker.updateMany({ where: { id: self.id }, data: { ...self, job } })
      if (count === 0) await tx.worker.create({ data: { ...self, job, sweptAt: performance.now() } })
      if (this.job) await this.boss.deleteJob(queues.alive, this.job, { db })
      return count > 0
    })
    this.job = job
    this.#heldSince = performance.now()
    return wasKnown
  }

  /** Gives whether the job is still good. */
  async beat(): Promise<boolean> {
    const { affected } = (await this.boss.touch(queues.alive, this.job!)) as { affected?: number }
    return affected === 1 && performance.now() - this.#heldSince < renewAfterMillis
  }

  /** Gives whether the worker is still known. */
  async report({ id, flows, active, capacity, draining, seenAt }: WorkerRow): Promise<boolean> {
    return (await directOf(this.client)!.$executeRawUnsafe(report, id, flows, active, capacity, draining, seenAt)) > 0
  }

  /** Calls `removeWorker` with the job of each worker that pg-boss has found dead. If that fails, another is told. */
  async takeOverDeadWorkers(removeWorker: (job: string) => Promise<void>): Promise<void> {
    for (const queue of [queues.alive, queues.dead]) await this.boss.supervise(queue)
    for (const { id, data } of await this.boss.fetch<JobData>(queues.dead, { batchSize: 100 })) {
      // It may be frozen in the middle of a transaction, with locks on the very runs that are to be taken.
      if (data.session !== this.session) await this.client.$queryRawUnsafe(disconnect, data.session, data.job)
      await removeWorker(data.job)
      await this.boss.deleteJob(queues.dead, id)
    }
  }

  async leave(): Promise<void> {
    await this.boss.deleteJob(queues.alive, this.job!)
  }
}
