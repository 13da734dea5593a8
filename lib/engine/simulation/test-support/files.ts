/** Workspaces that exist only in memory, so that no disk's timing enters a trial. They outlive each crash. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { SnapshotBoundary } from "../../workspace/SnapshotBoundary.ts"

export class Files {
  readonly #directories = new Map<string, Set<string>>()

  at(directory: string): Set<string> {
    const files = this.#directories.get(directory) ?? new Set<string>()
    this.#directories.set(directory, files)
    return files
  }

  #changed(directory: string, snapshot: string): ReadonlyArray<string> {
    const [before, now] = [new Set(JSON.parse(snapshot) as Array<string>), this.at(directory)]
    return [...before, ...now].filter((path) => before.has(path) !== now.has(path))
  }

  readonly layer = Layer.succeed(SnapshotBoundary, {
    snapshot: (directory) => Effect.sync(() => JSON.stringify([...this.at(directory)])),
    diff: (directory, snapshot) => Effect.sync(() => this.#changed(directory, snapshot)),
    restore: (directory, snapshot, covers) =>
      Effect.sync(() => {
        const files = this.at(directory)
        for (const path of this.#changed(directory, snapshot).filter(covers)) if (!files.delete(path)) files.add(path)
      })
  })
}
