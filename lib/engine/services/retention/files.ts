/** Removes a pruned run's own directory and snapshots. A directory that a `Workspace` of the user's gave is left alone. */
import * as Effect from "effect/Effect"
import { existsSync, mkdirSync, renameSync } from "node:fs"
import { chmod, readdir, rm } from "node:fs/promises"
import { join } from "node:path"
import type { PrismaClient } from "../../../store/database/Database.ts"
import type { OldRun } from "../../../store/retention/runs.ts"
import type { RunFiles } from "../../../store/workspace/files.ts"
import { findHomeName } from "../../../store/workspace/home.ts"
import { snapshotFolderOf } from "../../workspace/fileSnapshots.ts"
import { ifMissing } from "../../workspace/tree.ts"
import { ownWorkspaceOf, type WorkspaceHome } from "../../workspace/WorkspaceHome.ts"

const trash = "trash"

/** The directory that holds workspaces, if a step has ever used one. Asking `home` for its path would create it. */
export const findHome = async (client: PrismaClient, home: WorkspaceHome) =>
  (await findHomeName(client)) === undefined
    ? undefined
    : { path: await home.pathOf("."), identity: await home.identity() }

/** Whether a run's files, if it has any, are in the home with this identity. */
export const isWithinReach = ({ files }: OldRun, identity: string | undefined): boolean =>
  files === null || (JSON.parse(files) as RunFiles).home === identity

/** Moves the runs' files to the trash. Call it before their ids are free, so that no new run finds an old one's files. */
export const discardWorkspaces = (home: string, runs: ReadonlyArray<OldRun>): void => {
  for (const { id } of runs) {
    const name = ownWorkspaceOf(id)
    for (const path of [join(home, name), join(home, "snapshots", snapshotFolderOf(name))]) {
      if (!existsSync(path)) continue
      mkdirSync(join(home, trash), { recursive: true, mode: 0o700 })
      renameSync(path, join(home, trash, crypto.randomUUID()))
    }
  }
}

/** Some tools leave directories that their owner may not write, and nothing can be removed from those. */
const unlock = async (directory: string): Promise<void> => {
  await chmod(directory, 0o700)
  for (const entry of await readdir(directory, { withFileTypes: true })) {
    if (entry.isDirectory()) await unlock(join(directory, entry.name))
  }
}

export const emptyTrash = Effect.fnUntraced(function* (home: string) {
  const folder = join(home, trash)
  const entries = yield* Effect.promise(() => readdir(folder, { withFileTypes: true }).catch(ifMissing))
  for (const entry of entries ?? []) {
    const path = join(folder, entry.name)
    const remove = () => rm(path, { recursive: true, force: true })
    const removed = Effect.tryPromise(() =>
      remove().catch(async () => {
        if (entry.isDirectory()) await unlock(path).catch(ifMissing)
        await remove()
      })
    )
    yield* Effect.catch(removed, ({ cause }) => Effect.logWarning(`${path} could not be removed`, cause))
  }
})
