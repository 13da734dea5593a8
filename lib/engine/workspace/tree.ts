/** Reads what a directory holds. It never follows a symbolic link. */
import { createHash } from "node:crypto"
import { constants, type Stats } from "node:fs"
import { lstat, open, readdir, readlink } from "node:fs/promises"
import { join } from "node:path"
import type { StoredFile } from "../../store/cache/results.ts"

/** By relative path, each directory before its contents. The path of a directory ends in a slash. */
export type Tree = ReadonlyMap<string, StoredFile>

export type Covers = (path: string) => boolean

export const everything: Covers = () => true

export const withoutSlash = (path: string): string => (path.endsWith("/") ? path.slice(0, -1) : path)

/** For a `catch`: gives nothing if the error has one of these codes. */
export const unless =
  (...codes: ReadonlyArray<string>) =>
  (error: NodeJS.ErrnoException): undefined => {
    if (!codes.includes(error.code ?? "")) throw error
  }

export const ifMissing = unless("ENOENT", "ENOTDIR")

export const digestBytes = (bytes: Uint8Array): string => createHash("sha256").update(bytes).digest("hex")

export const digestFile = async (path: string): Promise<string> => {
  const hash = createHash("sha256")
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW)
  for await (const chunk of file.createReadStream()) hash.update(chunk as Buffer)
  return hash.digest("hex")
}

/** Waits until a file's content, or a directory's list of names, is on the disk. */
export const flush = async (path: string): Promise<void> => {
  const handle = await open(path, "r")
  await handle.sync().finally(() => handle.close())
}

const describe = async (path: string, stats: Stats, digestOf: typeof digestFile): Promise<StoredFile> => {
  const mode = stats.mode & 0o7777
  if (stats.isDirectory()) return { kind: "directory", mode }
  if (stats.isSymbolicLink()) return { kind: "link", target: await readlink(path) }
  return stats.isFile() ? { kind: "file", mode, digest: await digestOf(path) } : { kind: "special" }
}

/** What vanishes meanwhile is left out, because a step with other files may be at work in the same directory. */
export const scan = async (directory: string, covers = everything, digestOf = digestFile): Promise<Tree> => {
  if ((await lstat(directory).catch(ifMissing))?.isDirectory() === false) {
    throw new Error(`The workspace ${directory} is no longer a directory`)
  }
  const tree = new Map<string, StoredFile>()
  const visit = async (prefix: string) => {
    const names = (await readdir(join(directory, prefix)).catch(ifMissing)) ?? []
    for (const name of names.toSorted()) {
      const absolute = join(directory, prefix, name)
      const stats = await lstat(absolute).catch(ifMissing)
      if (!stats) continue
      const path = stats.isDirectory() ? `${prefix}${name}/` : prefix + name
      const file = covers(path) && (await describe(absolute, stats, digestOf).catch(ifMissing))
      if (file) tree.set(path, file)
      if (stats.isDirectory()) await visit(path)
    }
  }
  await visit("")
  return tree
}

/** The paths at which two trees differ, each directory before its contents. */
export const differences = (a: Tree, b: Tree): Array<string> =>
  [...new Set([...a.keys(), ...b.keys()])]
    .filter((path) => JSON.stringify(a.get(path)) !== JSON.stringify(b.get(path)))
    .toSorted()
