/** A copy of a directory that is in use. Each pass brings some part of it up to date, and copies only what has changed. */
import { type BigIntStats, constants } from "node:fs"
import { chmod, copyFile, lstat, mkdir, readdir, readlink, rm, symlink, utimes } from "node:fs/promises"
import { join } from "node:path"
import { flush, ifMissing, unless } from "../../engine/workspace/tree.ts"

/** File times are coarse, so a file that changed this lately may change again and look the same. */
const settledMillis = 2_000

const signatureOf = ({ ino, size, mtimeNs, ctimeNs, ctimeMs }: BigIntStats) =>
  Date.now() - Number(ctimeMs) > settledMillis ? `${ino} ${size} ${mtimeNs} ${ctimeNs}` : undefined

const namesIn = async (directory: string) => (await readdir(directory).catch(ifMissing)) ?? []

export class Mirror {
  readonly #signatures = new Map<string, string | undefined>()
  readonly #directoryModes = new Map<string, number>()

  constructor(
    readonly from: string,
    readonly to: string
  ) {}

  /** Links are copied and never followed. Sockets and pipes are left out. */
  async update(path: string): Promise<void> {
    const [source, copy] = [join(this.from, path), join(this.to, path)]
    const stats = await lstat(source, { bigint: true }).catch(ifMissing)
    const copied = await lstat(copy).catch(ifMissing)
    if (stats?.isDirectory()) {
      if (!copied?.isDirectory()) await rm(copy, { force: true })
      await mkdir(copy, { recursive: true, mode: 0o700 })
      this.#directoryModes.set(copy, Number(stats.mode) & 0o7777)
      for (const name of new Set([...(await namesIn(source)), ...(await namesIn(copy))])) {
        await this.update(join(path, name))
      }
      return
    }
    const signature = stats && signatureOf(stats)
    if (copied && signature !== undefined && signature === this.#signatures.get(path)) return
    if (copied) await rm(copy, { recursive: true })
    this.#signatures.set(path, signature)
    // It may be gone by now, or have become something else. Then a step is at work, and a later pass comes back.
    if (stats) await this.#copy(source, copy, stats).catch(unless("ENOENT", "ENOTDIR", "EISDIR"))
  }

  /** The paths in this directory that only one side has. */
  async unmatchedIn(path: string): Promise<Array<string>> {
    const [ours, theirs] = [new Set(await namesIn(join(this.to, path))), await namesIn(join(this.from, path))]
    const added = theirs.filter((name) => !ours.delete(name))
    return [...added, ...ours].map((name) => join(path, name))
  }

  /** Waits until all of the copy is on the disk. Its directories get their own modes only now, as some forbid writing. */
  async seal(directory = this.to): Promise<void> {
    for (const entry of await readdir(directory, { withFileTypes: true })) {
      if (entry.isDirectory()) await this.seal(join(directory, entry.name))
      else if (entry.isFile()) await flush(join(directory, entry.name))
    }
    await chmod(directory, this.#directoryModes.get(directory) ?? 0o700)
    await flush(directory)
  }

  async #copy(source: string, copy: string, stats: BigIntStats): Promise<void> {
    if (stats.isSymbolicLink()) return symlink(await readlink(source), copy)
    if (!stats.isFile()) return
    await copyFile(source, copy, constants.COPYFILE_FICLONE)
    await utimes(copy, stats.atime, stats.mtime)
  }
}
