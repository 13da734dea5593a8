/** The marks that PostgreSQL's workers keep on disk: one file for each worker, under the id of the database's history. */
import { mkdirSync, readdirSync, rmSync } from "node:fs"
import { join } from "node:path"
import { draftSuffix, readMark, writeMark } from "./markFile.ts"

/** A row of `WorkerProgress`, as it was once committed. */
export interface Progress {
  readonly id: string
  readonly count: number
  readonly at: number
}

/** A worker that is alive writes its mark far more often than this. */
const abandonedAfterMillis = 60_000

export class WorkerMarks {
  readonly #directory: string

  constructor(workspaces: string) {
    this.#directory = join(workspaces, "marks")
  }

  read(history: string): Array<Progress> {
    return this.#names()
      .filter((name) => name.startsWith(`${history}.`) && !name.endsWith(draftSuffix))
      .map((name) => readMark<Progress>(join(this.#directory, name)))
      .filter((mark) => typeof mark === "object")
  }

  write(history: string, progress: Progress): void {
    mkdirSync(this.#directory, { recursive: true, mode: 0o700 })
    writeMark(this.#pathOf(history, progress), () => progress)
  }

  /** A backup that lacks what an older mark records also lacks the `latest`, so the older ones can go. */
  removeOlder(history: string, latest: Progress): void {
    for (const mark of this.read(history)) {
      if (mark.at < latest.at - abandonedAfterMillis) rmSync(this.#pathOf(history, mark), { force: true })
    }
  }

  #pathOf(history: string, { id }: Progress): string {
    return join(this.#directory, `${history}.${id}`)
  }

  #names(): Array<string> {
    try {
      return readdirSync(this.#directory)
    } catch {
      // Writing the first mark makes the directory, or reports what is wrong with it.
      return []
    }
  }
}
