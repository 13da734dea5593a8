/** Copies the workspace of an ended run for its retry. */
import * as Effect from "effect/Effect"
import { cp, rm } from "node:fs/promises"
import type { SourceWorkspace } from "../analysis/retry/files.ts"
import { describe } from "../values/defects.ts"
import { Refusal } from "../values/refusals.ts"
import type { WorkspaceHome } from "../workspace/WorkspaceHome.ts"

export interface CopyParts {
  readonly home: Pick<WorkspaceHome, "workspaceOf" | "nameOf">
}

/** Calls `admit` with the new run's `files`. With a `runId`, it first makes that run's copy of the workspace. */
export const withWorkspace = <A>(
  { home }: CopyParts,
  { path, shared }: SourceWorkspace,
  runId: string | undefined,
  admit: (files: string | null) => Effect.Effect<A, Refusal>
): Effect.Effect<A, Refusal> =>
  Effect.gen(function* () {
    if (runId === undefined) return yield* admit(shared?.directories.length ? JSON.stringify(shared) : null)
    const copy = yield* Effect.promise(() => home.workspaceOf(runId))
    const directories = [...shared!.directories, yield* Effect.promise(() => home.nameOf(copy))]
    const copied = Effect.tryPromise({
      try: () => cp(path!, copy, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true }),
      catch: (error) => {
        const message = `The run's workspace could not be copied: ${describe(error)}`
        return new Refusal({ kind: "unavailable", code: "workspace_not_copied", message })
      }
    })
    // If the store fails, the run may have been admitted all the same. So only a refusal takes the copy away.
    return yield* Effect.tapError(Effect.andThen(copied, admit(JSON.stringify({ ...shared, directories }))), () =>
      Effect.promise(() => rm(copy, { recursive: true, force: true }))
    )
  })
