import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { SnapshotFailed } from "../values/errors.ts"

/**
 * Takes images of a workspace and puts them back. Paths are relative to `directory`, with forward slashes, and a
 * directory's path ends in one.
 */
export class SnapshotBoundary extends Context.Service<
  SnapshotBoundary,
  {
    /** Gives the name of an image of the directory as it is now, once that image would survive a power cut. */
    readonly snapshot: (directory: string) => Effect.Effect<string, SnapshotFailed>
    /** Makes the paths that `covers` accepts as they are in the image, and leaves the rest alone. */
    readonly restore: (
      directory: string,
      snapshot: string,
      covers: (path: string) => boolean
    ) => Effect.Effect<void, SnapshotFailed>
    /** The paths that have been added, changed or removed since the image was taken. */
    readonly diff: (directory: string, snapshot: string) => Effect.Effect<ReadonlyArray<string>, SnapshotFailed>
    /** Says that only these images of the directory are still needed. No step has the directory meanwhile. */
    readonly prune?: (directory: string, keep: ReadonlySet<string>) => Effect.Effect<void, SnapshotFailed>
  }
>()("signalbox/SnapshotBoundary") {}
