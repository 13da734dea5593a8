/** The folder that holds one database's workspaces and snapshots. Nothing is made until a step needs it. */
import {
  appendFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync
} from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join, relative, resolve, sep } from "node:path"
import { setTimeout } from "node:timers/promises"
import { sha256 } from "../../plan/digest.ts"
import { makeDataDirectory } from "../../store/dataDirectory.ts"
import { ensureHomeName } from "../../store/workspace/home.ts"
import type { Writer } from "../../store/write/Writer.ts"

export const isWithin = (path: string, directory: string): boolean => join(path, sep).startsWith(join(directory, sep))

/** Workers that share a folder may race. A link appears whole, and only the first one is made. */
const createOnce = (path: string, text: string) => {
  const draft = `${path}.${text}`
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  writeFileSync(draft, text)
  try {
    linkSync(draft, path)
    // Flushing the file now also makes its new name durable.
    appendFileSync(draft, "", { flush: true })
  } catch (error) {
    if (!existsSync(path)) throw error
  } finally {
    rmSync(draft)
  }
}

/** What records call a run's own directory. The digest tells runs apart, and the rest is for a person to read. */
export const ownWorkspaceOf = (runId: string): string =>
  join("runs", `${runId.replaceAll(/\W+/g, "-").slice(0, 40)}-${sha256(runId).slice(0, 32)}`)

const retryMillis = 250

export class Home {
  #path: Promise<string> | undefined

  /** Without a `databaseDirectory` the folder is a temporary one. */
  constructor(
    readonly writer: Writer,
    readonly databaseDirectory: string | undefined
  ) {}

  async snapshots(): Promise<string> {
    return join(await this.#find(), "snapshots")
  }

  /** Tells this folder from one of the same name on another disk. It is read each time, as a backup may be put back. */
  async identity(): Promise<string> {
    const path = join(await this.#find(), "id")
    if (!existsSync(path)) createOnce(path, crypto.randomUUID())
    return readFileSync(path, "utf8")
  }

  /** What records call a directory. One inside the folder is named from there, so that the folder can move. */
  async nameOf(directory: string): Promise<string> {
    const home = await this.#find()
    return isWithin(directory, home) ? relative(home, directory) : directory
  }

  async pathOf(name: string): Promise<string> {
    return resolve(await this.#find(), name)
  }

  async workspaceOf(runId: string): Promise<string> {
    const directory = join(await this.#find(), ownWorkspaceOf(runId))
    // Synchronous here and below, so that steps join the workspace's queue in the order in which they came.
    mkdirSync(directory, { recursive: true })
    return directory
  }

  /** The one name of a directory that some `Workspace` gave. Throws if a restore there could reach our own files. */
  async check(directory: string): Promise<string> {
    const home = await this.#find()
    if (isWithin(directory, join(home, "runs"))) return directory
    mkdirSync(directory, { recursive: true })
    const real = realpathSync(directory)
    if (!isWithin(home, real)) return real
    throw new Error(`The workspace ${real} holds the engine's own files, in ${home}. Give it a directory of its own.`)
  }

  async close(): Promise<void> {
    if (this.databaseDirectory === undefined && this.#path) rmSync(await this.#path, { recursive: true, force: true })
  }

  #find(): Promise<string> {
    return (this.#path ??= this.#make().catch((error: unknown) => {
      this.#path = undefined
      throw error
    }))
  }

  async #make(): Promise<string> {
    if (this.databaseDirectory === undefined) return realpathSync(mkdtempSync(join(tmpdir(), "signalbox-")))
    makeDataDirectory(this.databaseDirectory)
    const path = join(this.databaseDirectory, "workspaces", await this.#name())
    mkdirSync(path, { recursive: true, mode: 0o700 })
    return realpathSync(path)
  }

  /** The first step to want a workspace waits out an outage, as its other writes do. */
  async #name(): Promise<string> {
    while (true) {
      try {
        return await this.writer.command(ensureHomeName)
      } catch (error) {
        if (this.writer.isClosed) throw error
        await setTimeout(retryMillis)
      }
    }
  }
}
