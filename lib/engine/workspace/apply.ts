/** Makes part of a directory match a tree. It never writes through a symbolic link, and can be run again after a crash. */
import { chmod, lstat, mkdir, rmdir, symlink, unlink } from "node:fs/promises"
import { join } from "node:path"
import { type Covers, differences, flush, ifMissing, scan, type Tree, unless, withoutSlash } from "./tree.ts"

interface ContentSource {
  /** Throws if one of them is missing or damaged. It is called before anything is touched. */
  readonly check?: (digests: ReadonlySet<string>) => Promise<void>
  /** Creates the file at `path`, where there is nothing yet. */
  readonly write: (digest: string, path: string) => Promise<void>
}

const ownerAccess = 0o700

const checkInside = (path: string) => {
  const names = withoutSlash(path).split("/")
  if (names.some((name) => name === "" || name === "." || name === "..")) {
    throw new Error(`${JSON.stringify(path)} is not a path inside the workspace`)
  }
}

const parentOf = (path: string) => path.slice(0, withoutSlash(path).lastIndexOf("/") + 1)

export const apply = async (directory: string, wanted: Tree, covers: Covers, contents: ContentSource) => {
  const current = await scan(directory, covers)
  const paths = differences(current, wanted).filter(covers)
  paths.forEach(checkInside)
  const files = paths.map((path) => wanted.get(path))
  await contents.check?.(new Set(files.flatMap((file) => (file?.kind === "file" ? [file.digest] : []))))

  const at = (path: string) => join(directory, withoutSlash(path))
  /** The directories that have been written in, with the modes that they must be left with. */
  const opened = new Map<string, number>()

  const openDirectory = async (path: string): Promise<void> => {
    if (opened.has(path)) return
    if (path !== "") await openDirectory(parentOf(path))
    const known = wanted.get(path)
    const found = await lstat(at(path)).catch(ifMissing)
    if (found && !found.isDirectory()) {
      if (!known) throw new Error(`${JSON.stringify(withoutSlash(path))} is in the way of a directory`)
      await unlink(at(path))
    }
    const isNew = !found?.isDirectory()
    if (isNew) await mkdir(at(path), { recursive: true })
    const mode = (await lstat(at(path))).mode & 0o7777
    opened.set(path, known?.kind === "directory" && (isNew || covers(path)) ? known.mode : mode)
    if ((mode & ownerAccess) !== ownerAccess) await chmod(at(path), mode | ownerAccess)
  }

  for (const path of paths.toReversed()) {
    const isDirectory = path.endsWith("/")
    if (!current.has(path) || (isDirectory && wanted.has(path))) continue
    await openDirectory(parentOf(path))
    // A directory that still holds something holds another step's files.
    await (isDirectory ? rmdir(at(path)).catch(unless("ENOTEMPTY", "EEXIST")) : unlink(at(path)))
  }

  for (const [position, path] of paths.entries()) {
    const file = files[position]
    if (!file || file.kind === "special") continue
    await openDirectory(file.kind === "directory" ? path : parentOf(path))
    if (file.kind === "link") await symlink(file.target, at(path))
    if (file.kind !== "file") continue
    await contents.write(file.digest, at(path))
    await flush(at(path))
    await chmod(at(path), file.mode)
  }

  for (const [path, mode] of [...opened].toReversed()) {
    const found = await lstat(at(path)).catch(ifMissing)
    if (!found?.isDirectory()) continue
    await flush(at(path))
    if ((found.mode & 0o7777) !== mode) await chmod(at(path), mode)
  }
}
