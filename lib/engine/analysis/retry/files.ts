/** A retry's workspace. It gets a copy of the first run's own, and shares any directory that all runs share. */
import * as Effect from "effect/Effect"
import { readdir } from "node:fs/promises"
import { isAbsolute } from "node:path"
import { hasEntryWith, hasWorkspaceWrites } from "../../../store/queries/retry.ts"
import type { RunRow } from "../../../store/queries/runs.ts"
import type { RunFiles } from "../../../store/workspace/files.ts"
import type { Environment } from "../../runtime/Environment.ts"
import type { Files } from "./RetryPlan.ts"
import { conflict } from "./source.ts"

const compensable = '"tier":"compensable"'

export interface SourceWorkspace extends Files {
  /** Rounds before the retried one have used it, and the retry would not make their files again. */
  readonly isInherited: boolean
  readonly path: string | undefined
  readonly shared: RunFiles | undefined
}

export const inspectWorkspace = Effect.fnUntraced(function* (env: Environment, run: RunRow, round: number) {
  const none: SourceWorkspace = {
    exist: false,
    areUnfit: false,
    isInherited: false,
    path: undefined,
    shared: undefined
  }
  if (run.files === null) return none
  const { client } = env.reader
  const { workspaces } = env
  const files = JSON.parse(run.files) as RunFiles
  const shared = { ...files, directories: files.directories.filter((name) => isAbsolute(name)) }
  const own = files.directories.find((name) => !isAbsolute(name))
  if (own === undefined) return { ...none, shared }

  const isLost = yield* Effect.promise(() =>
    workspaces.whyUnreachable(JSON.stringify({ ...files, directories: [own] }))
  )
  if (!isLost && (yield* Effect.promise(() => hasWorkspaceWrites(client, run.no)))) {
    return yield* conflict("not_settled", "The files of an unfinished step are still being undone. Try again shortly.")
  }
  return yield* Effect.promise(async (): Promise<SourceWorkspace> => {
    const path = isLost ? undefined : await workspaces.home.pathOf(own)
    return {
      exist: path === undefined || (await readdir(path)).length > 0,
      areUnfit: !path || (await hasEntryWith(client, { runNo: run.no, round: { gt: round } }, [compensable])),
      isInherited: await hasEntryWith(client, { runNo: run.no, round: { lt: round } }, [compensable, '"files":true']),
      path,
      shared
    }
  })
})
