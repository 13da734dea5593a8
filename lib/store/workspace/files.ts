/** Where a run's files are, and which worker is in a workspace. */
import type { Transaction } from "../database/Database.ts"

/** The `files` column of a run. */
export interface RunFiles {
  /** The identity of the home that has its snapshots, and the machine that it was first seen on. */
  readonly home: string
  readonly host: string
  /** The workspaces that it has used. Its own is named from the home. */
  readonly directories: ReadonlyArray<string>
}

export const noteDirectory =
  (runNo: number, directory: string, place: Omit<RunFiles, "directories">) => async (tx: Transaction) => {
    const where = { no: runNo }
    const { files } = await tx.run.findUniqueOrThrow({ where, select: { files: true } })
    const known = files === null ? { ...place, directories: [] } : (JSON.parse(files) as RunFiles)
    const directories = [...new Set([...known.directories, directory])]
    await tx.run.update({ where, data: { files: JSON.stringify({ ...known, directories }) }, select: { no: true } })
  }

/** Gives whether this owner has the hold now. */
export const takeHold = (id: string, owner: string) => async (tx: Transaction) =>
  (await tx.workspaceHold.upsert({ where: { id }, create: { id, owner }, update: {} })).owner === owner

export const dropHold = (id: string, owner: string) => async (tx: Transaction) => {
  await tx.workspaceHold.deleteMany({ where: { id, owner } })
}
