/** A run records where its files are, and goes on only where they can be reached. */
import * as Effect from "effect/Effect"
import { existsSync, mkdirSync } from "node:fs"
import { hostname } from "node:os"
import { noteDirectory, type RunFiles } from "../../store/workspace/files.ts"
import type { Lease } from "../../store/write/changes.ts"
import type { Round } from "../runtime/round/Round.ts"
import type { Home } from "./Home.ts"

const isOnRecord = (files: string | null | undefined, directory: string) =>
  files != null && (JSON.parse(files) as RunFiles).directories.includes(directory)

export class Whereabouts {
  /** The directories that each drive has used. */
  readonly #noted = new WeakMap<Lease, Map<string, Promise<void>>>()

  constructor(readonly home: Home) {}

  /** It rides with the run's next commit, before which nothing can depend on the files. */
  note({ mode, address: { lease }, ledger, isOver }: Round, directory: string): Effect.Effect<void> {
    if (mode.kind !== "drive" || isOver) return Effect.void
    const write = async () => {
      const [name, home] = [await this.home.nameOf(directory), await this.home.identity()]
      if (isOnRecord(mode.files, name)) return
      ledger.noteCommand(noteDirectory(lease.runNo, name, { home, host: hostname() }))
    }
    // Each caller waits for the same promise, and so they go on in the order in which they came.
    const noted = this.#noted.get(lease) ?? new Map<string, Promise<void>>()
    const written = noted.get(directory) ?? write()
    this.#noted.set(lease, noted.set(directory, written))
    return Effect.promise(() => written)
  }

  /** The workspaces that a run has used, each by its path or by the end of its path. */
  usedBy({ mode, address: { lease } }: Round): ReadonlyArray<string> {
    const files = mode.kind === "drive" && mode.files
    const onRecord = files ? (JSON.parse(files) as RunFiles).directories : []
    return [...onRecord, ...(this.#noted.get(lease)?.keys() ?? [])]
  }

  /** A step may remove its workspace. That must not look like one that is lost. */
  leave(lease: Lease): void {
    for (const directory of this.#noted.get(lease)?.keys() ?? []) {
      try {
        mkdirSync(directory)
      } catch {
        // It is there, or else all around it has gone too, and the next drive says so.
      }
    }
  }

  /** Why a run's files cannot be reached from here, if they cannot. */
  async obstacleTo(files: string): Promise<string | undefined> {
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
