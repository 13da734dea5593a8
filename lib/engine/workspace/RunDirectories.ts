/** Records which directories a run has used, so that it goes on only on a worker that can reach them. */
import * as Effect from "effect/Effect"
import { existsSync, mkdirSync } from "node:fs"
import { hostname } from "node:os"
import { noteDirectory, type RunFiles } from "../../store/workspace/files.ts"
import type { Lease } from "../../store/write/changes.ts"
import type { Round } from "../runtime/round/Round.ts"
import { getOrCreate } from "../values/maps.ts"
import type { WorkspaceHome } from "./WorkspaceHome.ts"

const directoriesOnRecord = ({ mode }: Round) =>
  mode.kind === "drive" && mode.files ? (JSON.parse(mode.files) as RunFiles).directories : []

export class RunDirectories {
  /** By drive and directory: a promise that the directory has been put on record. */
  readonly #noted = new WeakMap<Lease, Map<string, Promise<void>>>()

  constructor(readonly home: WorkspaceHome) {}

  /** The record goes with the run's next commit. Nothing can depend on the files before that. */
  recordUse(round: Round, directory: string): Effect.Effect<void> {
    if (round.mode.kind !== "drive" || round.isOver) return Effect.void
    const { lease } = round.address
    const write = async () => {
      const [name, home] = [await this.home.nameOf(directory), await this.home.identity()]
      if (directoriesOnRecord(round).includes(name)) return
      round.journal.noteCommand(noteDirectory(lease.runNo, name, { home, host: hostname() }))
    }
    // Each caller waits for the same promise, and so they go on in the order in which they came.
    const noted = getOrCreate(this.#noted, lease, () => new Map())
    const written = getOrCreate(noted, directory, write)
    return Effect.promise(() => written)
  }

  /** Each is an absolute path, or one relative to the workspaces' folder. */
  usedBy(round: Round): ReadonlyArray<string> {
    return [...directoriesOnRecord(round), ...(this.#noted.get(round.address.lease)?.keys() ?? [])]
  }

  /** Makes again any workspace that a step has removed, or the next drive would take it for lost. */
  recreateRemoved(lease: Lease): void {
    for (const directory of this.#noted.get(lease)?.keys() ?? []) {
      try {
        mkdirSync(directory)
      } catch {
        // It exists already, or its parent is gone too, which the next drive reports.
      }
    }
  }

  async whyUnreachable(files: string): Promise<string | undefined> {
    const { home, host, directories } = JSON.parse(files) as RunFiles
    const problem = await this.#lookFor(home, directories).catch(
      (error: Error) => `cannot open its folder of workspaces (${error.message}). Mend that and resume.`
    )
    return problem && `The run's workspace was made on ${host}, and no worker can reach it. ${hostname()} ${problem}`
  }

  async #lookFor(home: string, directories: RunFiles["directories"]): Promise<string | undefined> {
    const paths = await Promise.all(directories.map((name) => this.home.pathOf(name)))
    const lost = home === (await this.home.identity()) ? paths.find((path) => !existsSync(path)) : paths[0]
    const folder = await this.home.pathOf(".")
    return lost && `looked for it at ${lost}. Start a worker that has it, or put back all of ${folder} and resume.`
  }
}
