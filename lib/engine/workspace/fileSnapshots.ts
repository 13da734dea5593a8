/**
 * The default `SnapshotBoundary`. Each workspace has a folder of objects, named by the SHA-256 of their content. An
 * image is one more object, which lists the others.
 */
import * as Effect from "effect/Effect"
import { constants, existsSync, readdirSync, rmSync } from "node:fs"
import { chmod, copyFile, mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises"
import { dirname, join } from "node:path"
import { sha256 } from "../../plan/digest.ts"
import type { StoredFile } from "../../store/cache/results.ts"
import { SnapshotFailed } from "../values/errors.ts"
import { apply } from "./apply.ts"
import type { SnapshotBoundary } from "./SnapshotBoundary.ts"
import { type Covers, differences, digestFile, everything, flush, ifMissing, scan, type Tree } from "./tree.ts"

const copyMode = constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE

class Objects {
  constructor(readonly folder: string) {}

  async snapshot(directory: string): Promise<string> {
    const created = await mkdir(this.folder, { recursive: true, mode: 0o700 })
    const tree = await scan(directory, everything, async (path) => {
      const digest = await digestFile(path)
      return (await this.#isSound(digest)) ? digest : this.#add((draft) => copyFile(path, draft, copyMode))
    })
    const listing = JSON.stringify([...tree])
    const image = sha256(listing)
    if (!(await this.#isSound(image))) await this.#add((draft) => writeFile(draft, listing))
    // A new folder survives a power cut only once its parent has been flushed.
    const top = created ? dirname(created) : this.folder
    for (let folder = this.folder; folder !== top; folder = dirname(folder)) await flush(folder)
    await flush(top)
    return image
  }

  async restore(directory: string, image: string, covers: Covers): Promise<void> {
    await apply(directory, await this.read(image), covers, {
      check: async (digests) => {
        for (const digest of digests) await this.#check(digest)
      },
      write: (digest, path) => copyFile(join(this.folder, digest), path, copyMode)
    })
  }

  async read(image: string): Promise<Tree> {
    await this.#check(image)
    return new Map(JSON.parse(await readFile(join(this.folder, image), "utf8")) as Array<[string, StoredFile]>)
  }

  /** Fails, and removes nothing, if an image is damaged: a backup of it may yet be put back. */
  async prune(keep: ReadonlySet<string>): Promise<void> {
    if (keep.size === 0) return rm(this.folder, { recursive: true, force: true })
    const needed = new Set(keep)
    for (const image of keep) {
      for (const file of (await this.read(image)).values()) if (file.kind === "file") needed.add(file.digest)
    }
    for (const name of await readdir(this.folder)) if (!needed.has(name)) await rm(join(this.folder, name))
  }

  async #isSound(digest: string): Promise<boolean> {
    return (await digestFile(join(this.folder, digest)).catch(ifMissing)) === digest
  }

  async #check(digest: string): Promise<void> {
    if (await this.#isSound(digest)) return
    throw new Error(`${join(this.folder, digest)} is missing, or no longer matches its digest`)
  }

  /** The copy is what is hashed, since the original may have changed again. */
  async #add(write: (draft: string) => Promise<void>): Promise<string> {
    const draft = join(this.folder, `draft-${crypto.randomUUID()}`)
    await write(draft)
    await chmod(draft, 0o600)
    await flush(draft)
    const digest = await digestFile(draft)
    await rename(draft, join(this.folder, digest))
    return digest
  }
}

export const snapshotFolderOf = (directory: string): string => sha256(directory).slice(0, 32)

/** `root` is the folder that holds every workspace's objects, and `nameOf` gives a workspace's stored name. */
export const makeFileSnapshots = (
  root: () => Promise<string>,
  nameOf = async (directory: string) => directory
): Required<SnapshotBoundary["Service"]> => {
  const withObjects = <A>(directory: string, use: (objects: Objects) => Promise<A>) =>
    Effect.uninterruptible(
      Effect.tryPromise({
        try: async () => use(new Objects(join(await root(), snapshotFolderOf(await nameOf(directory))))),
        catch: (cause) => new SnapshotFailed({ message: (cause as Error).message })
      })
    )
  return {
    snapshot: (directory) => withObjects(directory, (objects) => objects.snapshot(directory)),
    restore: (directory, image, covers) =>
      withObjects(directory, (objects) => objects.restore(directory, image, covers)),
    diff: (directory, image) =>
      withObjects(directory, async (objects) => differences(await objects.read(image), await scan(directory))),
    prune: (directory, keep) => withObjects(directory, (objects) => objects.prune(keep))
  }
}

/** Removes the objects of every workspace but those with these names. Call it only while no step runs. */
export const removeOtherSnapshots = (root: string, names: ReadonlyArray<string>): void => {
  const needed = new Set(names.map(snapshotFolderOf))
  for (const name of existsSync(root) ? readdirSync(root) : []) {
    if (!needed.has(name)) rmSync(join(root, name), { recursive: true, force: true })
  }
}
