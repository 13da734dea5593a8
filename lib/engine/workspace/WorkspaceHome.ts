/** The folder that holds one database's workspaces and snapshots. Nothing is made until a step needs it. */
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join, relative, resolve, sep } from "node:path"
import { setTimeout } from "node:timers/promises"
import { sha256 } from "../../plan/digest.ts"
import { makeDataDirectory } from "../../store/dataDirectory.ts"
import { ensureHomeName } from "../../store/workspace/home.ts"
import type { Writer } from "../../store/write/Writer.ts"

export const isWithin = (path: string, directory: string): boolean => join(path, sep).startsWith(join(directory, sep))

/** Workers that share the folder may race to make the file. A hard link appears whole, and only one is made. */
const createOnce = (path: string, text: string) => {
  const draft = `${path}.${text}`
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  fs.writeFileSync(draft, text)
  try {
    fs.linkSync(draft, path)
    // Flushing the file now also makes its new name durable.
    fs.appendFileSync(draft, "", { flush: true })
  } catch (error) {
    if (!fs.existsSync(path)) throw error
  } finally {
    fs.rmSync(draft)
  }
}

/** The stored name of a run's own directory. The digest tells runs apart, and the rest is for people to read. */
export const ownWorkspaceOf = (runId: string): string =>
  join("runs", `${runId.replaceAll(/\W+/g, "-").slice(0, 40)}-${sha256(runId).slice(0, 32)}`)

const retryMillis = 250

export class WorkspaceHome {
  #path: Promise<string> | undefined

  /** Without a `databaseDirectory` the folder is a temporary one. */
  constructor(
    readonly writer: Writer,
    readonly databaseDirectory: string | undefined
  ) {}

  /** A random id that tells this folder from one on another disk. It is not cached, as a backup may be restored. */
  async identity(): Promise<string> {
    const path = join(await this.#find(), "id")
    if (!fs.existsSync(path)) createOnce(path, crypto.randomUUID())
    return fs.readFileSync(path, "utf8")
  }

  /** The name to store for a directory. Inside the folder it is relative, so that the folder can be moved. */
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
    fs.mkdirSync(directory, { recursive: true })
    return directory
  }

  /** Resolves links in a directory that a `Workspace` gave. Throws if it contains the engine's own files. */
  async check(directory: string): Promise<string> {
    const home = await this.#find()
    if (isWithin(directory, join(home, "runs"))) return directory
    fs.mkdirSync(directory, { recursive: true })
    const real = fs.realpathSync(directory)
    if (!isWithin(home, real)) return real
    throw new Error(`The workspace ${real} holds the engine's own files, in ${home}. Give it a directory of its own.`)
  }

  async close(): Promise<void> {
    if (this.databaseDirectory === undefined && this.#path)
      fs.rmSync(await this.#path, { recursive: true, force: true })
  }

  #find(): Promise<string> {
    return (this.#path ??= this.#make().catch((error: unknown) => {
      this.#path = undefined
      throw error
    }))
  }

  async #make(): Promise<string> {
    if (this.databaseDirectory === undefined) return fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "signalbox-")))
    makeDataDirectory(this.databaseDirectory)
    const path = join(this.databaseDirectory, "workspaces", await this.#name())
    fs.mkdirSync(path, { recursive: true, mode: 0o700 })
    return fs.realpathSync(path)
  }

  /** Retries through an outage of the database, as a step's other writes do. */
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
