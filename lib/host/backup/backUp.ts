/**
 * Copies a live SQLite database and its workspaces as a crash at one moment would have left them.
 *
 * The files are copied first, while runs go on. Then commits are paused. No step can end or begin meanwhile, so only
 * steps that the database shows as in flight can write, and a restore undoes those. In that pause the files that have
 * changed are copied again, and the copy of the database begins.
 */
import { existsSync, lstatSync, mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync } from "node:fs"
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path"
import { isWithin, ownWorkspaceOf } from "../../engine/workspace/WorkspaceHome.ts"
import { flush } from "../../engine/workspace/tree.ts"
import { markAsBackup } from "../../store/transfer/hold.ts"
import { checkCopy, LiveFile, type Mark } from "../../store/transfer/LiveFile.ts"
import { Mirror } from "./Mirror.ts"

/** The engine gives up a commit after five seconds. */
const longestPauseMillis = 2_000
const mostTries = 5

export interface BackedUp {
  /** The copy of the database. */
  readonly path: string
  readonly runs: number
  /** The workspaces of open runs that are outside Signalbox's own folder, and so not in the backup. */
  readonly outside: ReadonlyArray<string>
}

class Backup {
  #mirror: Mirror | undefined
  readonly path: string

  constructor(
    readonly live: LiveFile,
    readonly directory: string
  ) {
    this.path = join(directory, basename(live.path))
  }

  async make(): Promise<void> {
    let since = this.live.mark()
    for (const part of ["id", "snapshots", "runs"]) await this.#findMirror()?.update(part)
    for (let tries = 0; tries < mostTries; tries++) {
      // Each round of catching up leaves less for the pause.
      const next = this.live.mark()
      await this.#catchUp(since)
      since = next
      if (await this.#finishInPause(since)) return this.#seal()
    }
    throw new Error(
      `Steps change their files faster than a pause of ${longestPauseMillis / 1000} seconds allows for. ` +
        "Try again when fewer are running, or stop Signalbox first."
    )
  }

  outside(): ReadonlyArray<string> {
    return [...new Set(this.live.directoriesInUse().filter(isAbsolute))]
  }

  /** There is none until some step has used a workspace. */
  #findMirror(): Mirror | undefined {
    const name = this.#mirror ? undefined : this.live.homeName()
    const home = name && join(dirname(this.live.path), "workspaces", name)
    if (!home || !existsSync(home)) return this.#mirror
    const copy = join(this.directory, "workspaces", name)
    mkdirSync(copy, { recursive: true, mode: 0o700 })
    return (this.#mirror = new Mirror(realpathSync(home), copy))
  }

  async #catchUp(since: Mark): Promise<void> {
    const mirror = this.#findMirror()
    if (!mirror) return
    const { runIds, directories } = this.live.changedSince(since)
    const inHome = directories
      .map((name) => resolve(mirror.from, name))
      .filter((path) => isWithin(path, mirror.from))
      .map((path) => relative(mirror.from, path))
    const paths = ["id", "snapshots", ...(await mirror.unmatchedIn("runs")), ...inHome, ...runIds.map(ownWorkspaceOf)]
    for (const path of new Set(paths)) await mirror.update(path)
  }

  /** Gives false if the pause ran out first. */
  async #finishInPause(since: Mark): Promise<boolean> {
    const { live } = this
    live.pause()
    const limit = setTimeout(() => live.resume(), longestPauseMillis)
    try {
      await this.#catchUp(since)
      if (!live.isPaused) return false
      const { done } = await live.beginCopy(this.path)
      const isInTime = live.isPaused
      live.resume()
      await done
      if (!isInTime) rmSync(this.path)
      return isInTime
    } finally {
      clearTimeout(limit)
      live.resume()
    }
  }

  async #seal(): Promise<void> {
    await this.#mirror?.seal()
    const made = [this.path, ...(this.#mirror ? [dirname(this.#mirror.to)] : []), this.directory]
    for (const path of made) await flush(path)
  }
}

const refuseTaken = (path: string) => {
  if (!lstatSync(path, { throwIfNoEntry: false })) return
  throw new Error(`${path} exists, and a backup overwrites nothing. Name a new directory.`)
}

/** Makes the directory `destination`. It appears whole or not at all. */
export const backUp = async (database: string, destination: string): Promise<BackedUp> => {
  const live = new LiveFile(database)
  let draft: string | undefined
  try {
    const target = resolve(destination)
    refuseTaken(target)
    if (isWithin(target, join(dirname(live.path), "workspaces"))) {
      throw new Error(`${target} is among the workspaces that it would hold. Name a directory outside them.`)
    }
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 })
    draft = mkdtempSync(`${target}.partial-`)
    const backup = new Backup(live, draft)
    await backup.make()
    markAsBackup(backup.path, Date.now())
    const runs = checkCopy(backup.path)
    refuseTaken(target)
    renameSync(draft, target)
    draft = undefined
    await flush(dirname(target))
    return { path: join(target, basename(live.path)), runs, outside: backup.outside() }
  } finally {
    live.close()
    if (draft !== undefined) rmSync(draft, { recursive: true, force: true })
  }
}
