/** The table of live engines. */
import { recover } from "../commands/recover.ts"
import type { PrismaClient, Transaction } from "../database/Database.ts"
import type { Worker } from "../generated/sqlite/client.ts"
import type { News } from "../write/changes.ts"

/** What a worker says of itself. */
export type WorkerRow = Omit<Worker, "job" | "sweptAt">

export const listWorkers = (client: PrismaClient): Promise<Array<WorkerRow>> =>
  client.worker.findMany({ omit: { job: true, sweptAt: true }, orderBy: [{ startedAt: "asc" }, { id: "asc" }] })

/** For SQLite, whose lock shows that every earlier engine is dead. */
export const replaceAllWorkers = (self: WorkerRow) => async (tx: Transaction, news: News) => {
  await tx.worker.deleteMany()
  await tx.worker.create({ data: self })
  await recover(self.seenAt)(tx, news)
}

/** Removes the workers that have this `job`, and takes back all that they held. One with no job came with a copy. */
export const removeWorker = (job: string | null, at: number) => async (tx: Transaction, news: News) => {
  await tx.worker.deleteMany({ where: { job } })
  await recover(at)(tx, news)
  news.hasNewFleet = true
}
