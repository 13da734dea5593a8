/** A retry's workspace. It gets a copy of the first run's own, and shares any directory that all runs share. */
import * as Effect from "effect/Effect"
import { cp, readdir, rm } from "node:fs/promises"
import { isAbsolute } from "node:path"
import { hasEntryWith, hasSpells } from "../../../store/queries/retry.ts"
import type { RunRow } from "../../../store/queries/runs.ts"
import type { RunFiles } from "../../../store/workspace/files.ts"
import { Refusal } from "../../commands/Control.ts"
import type { Core } from "../../runtime/Core.ts"
import { describe } from "../../values/defects.ts"
import type { Files } from "./Fates.ts"
import { conflict } from "./source.ts"

const compensable = '"tier":"compensable"'

export interface Workspace extends Files {
  /** Rounds before the retried one have used it, and the retry would not make their files again. */
  readonly isInherited: boolean
  readonly path: string | undefined
  readonly shared: RunFiles | undefined
}

export const surveyWorkspace = Effect.fnUntraced(function* (core: Core, run: RunRow, round: number) {
  const none: Workspace = { exist: false, areUnfit: false, isInherited: false, path: undefined, shared: undefined }
  if (run.files === null) return none
  const { client } = core.reader
  const { whereabouts } = core
  const files = JSON.parse(run.files) as RunFiles
  const shared = { ...files, directories: files.directories.filter((name) => isAbsolute(name)) }
  const own = files.directories.find((name) => !isAbsolute(name))
  if (own === undefined) return { ...none, shared }

  const isLost = yield* Effect.promise(() => whereabouts.obstacleTo(JSON.stringify({ ...files, directories: [own] })))
  if (!isLost && (yield* Effect.promise(() => hasSpells(client, run.no)))) {
    return yield* conflict("not_settled", "The files of an unfinished step are still being undone. Try again shortly.")
  }
  return yield* Effect.promise(async (): Promise<Workspace> => {
    const path = isLost ? undefined : await whereabouts.home.pathOf(own)
    return {
      exist: path === undefined || (await readdir(path)).length > 0,
      areUnfit: !path || (await hasEntryWith(client, { runNo: run.no, round: { gt: round } }, [compensable])),
      isInherited: await hasEntryWith(client, { runNo: run.no, round: { lt: round } }, [compensable, '"files":true']),
      path,
      shared
    }
  })
})

/** Gives `admit` the new run's `files`. The copy is made first, so that no run can begin without it. */
export const withWorkspace = <A>(
  { whereabouts }: Core,
  { path, shared }: Workspace,
  runId: string | undefined,
  admit: (files: string | null) => Effect.Effect<A, Refusal>
): Effect.Effect<A, Refusal> =>
  Effect.gen(function* () {
    if (runId === undefined) return yield* admit(shared?.directories.length ? JSON.stringify(shared) : null)
    const { home } = whereabouts
    const copy = yield* Effect.promise(() => home.workspaceOf(runId))
    const directories = [...shared!.directories, yield* Effect.promise(() => home.nameOf(copy))]
    const copied = Effect.tryPromise({
      try: () => cp(path!, copy, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true }),
      catch: (error) => {
        const message = `The run's workspace could not be copied: ${describe(error)}`
        return new Refusal({ kind: "unavailable", code: "workspace_not_copied", message })
      }
    })
    // After a defect the run may have been admitted all the same, so only a refusal takes the copy away.
    return yield* Effect.tapError(Effect.andThen(copied, admit(JSON.stringify({ ...shared, directories }))), () =>
      Effect.promise(() => rm(copy, { recursive: true, force: true }))
    )
  })
