/**
 * The record of what steps have written in workspaces, so that a rollback undoes only that step's writes. Each row of
 * the table `WorkspaceSpell` is one unbroken stretch of time in which a step had a workspace.
 */
import type { PrismaClient, Transaction } from "../database/Database.ts"
import type { WorkspaceSpell as WorkspaceWrite } from "../generated/sqlite/client.ts"

export type { WorkspaceWrite }

/** A workspace, as records name it. */
export type WorkspaceAddress = Pick<WorkspaceWrite, "home" | "directory">

/** Oldest first. */
export const findWrites = (client: PrismaClient, workspace: WorkspaceAddress): Promise<Array<WorkspaceWrite>> =>
  client.workspaceSpell.findMany({ where: workspace, orderBy: { position: "asc" } })

/** Each run that has writes in this home, with their directories. */
export const workspacesInUse = (
  client: PrismaClient,
  home: string
): Promise<Array<Pick<WorkspaceWrite, "runNo" | "directory">>> =>
  client.workspaceSpell.findMany({
    where: { home },
    distinct: ["runNo", "directory"],
    select: { runNo: true, directory: true }
  })

export const beginWrite =
  (
    write: Omit<WorkspaceWrite, "position" | "after" | "changed" | "lost" | "company">,
    company: () => ReadonlyArray<unknown>
  ) =>
  async (tx: Transaction) => {
    const { _max } = await tx.workspaceSpell.aggregate({
      where: { directory: write.directory },
      _max: { position: true }
    })
    const create = { ...write, position: (_max.position ?? 0) + 1, company: JSON.stringify(company()) }
    await tx.workspaceSpell.upsert({ where: { id: write.id }, create, update: {} })
  }

/** Another step is about to write beside those that have the directory now. Adds its write set to their `company`. */
export const noteConcurrentWrites = (workspace: WorkspaceAddress, writes: unknown) => async (tx: Transaction) => {
  for (const { id, company } of await tx.workspaceSpell.findMany({ where: { ...workspace, after: null } })) {
    const joined = [...(JSON.parse(company) as ReadonlyArray<unknown>), writes]
    await tx.workspaceSpell.update({ where: { id }, data: { company: JSON.stringify(joined) } })
  }
}

export const endWrite = (id: string, after: string, changed: ReadonlyArray<string>) => async (tx: Transaction) => {
  await tx.workspaceSpell.updateMany({ where: { id }, data: { after, changed: JSON.stringify(changed) } })
}

export const markWriteLost = (id: string) => async (tx: Transaction) => {
  await tx.workspaceSpell.updateMany({ where: { id }, data: { lost: true } })
}

export const forgetWrites = (writes: ReadonlyArray<Pick<WorkspaceWrite, "id">>) => async (tx: Transaction) => {
  await tx.workspaceSpell.deleteMany({ where: { id: { in: writes.map(({ id }) => id) } } })
}
