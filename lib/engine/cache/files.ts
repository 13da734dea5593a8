/** A cached step's files: the digests of what it reads, and the contents of what it writes. */
import { readFile, stat, writeFile } from "node:fs/promises"
import { join } from "node:path"
import type { FileBoundary } from "../../flow/Action/FileBoundary.ts"
import type { Entry } from "../../plan/FileSet.ts"
import { apply } from "../workspace/apply.ts"
import { differences, digestBytes, digestFile, scan, type Tree } from "../workspace/tree.ts"
import { leadsInto, namedBy, writeSetOf } from "../workspace/writeSets.ts"

/** A step whose outputs are larger than this is not cached. */
const maxOutputBytes = 64 * 1024 * 1024

const readSetOf = ({ readSet }: FileBoundary): ReadonlyArray<Entry> =>
  readSet.map((read) => (typeof read === "object" && "digest" in read ? read.path : read))

/** Gives nothing if a symbolic link is among the reads or on the way to one, because no digest covers what is behind it. */
export const measureReads = async (directory: string, boundary: FileBoundary): Promise<Tree | undefined> => {
  const entries = readSetOf(boundary)
  const isRead = namedBy(entries)
  const near = await scan(
    directory,
    (path) => isRead(path) || leadsInto(entries, path),
    (path) => (isRead(path.slice(directory.length + 1)) ? digestFile(path) : Promise.resolve(""))
  )
  if ([...near.values()].some(({ kind }) => kind === "link")) return undefined
  return new Map([...near].filter(([path]) => isRead(path)))
}

/** Whether something other than the step has changed what it reads since `reads` was measured. */
export const readsHaveMoved = async (directory: string, boundary: FileBoundary, reads: Tree): Promise<boolean> => {
  const now = await measureReads(directory, boundary)
  return !now || !differences(reads, now).every(namedBy(writeSetOf(boundary)))
}

/** Gives nothing if the outputs are too large, or could not be put back. */
export const captureOutputs = async (directory: string, boundary: FileBoundary) => {
  const outputs = await scan(directory, namedBy(writeSetOf(boundary)))
  const contents = new Map<string, Uint8Array<ArrayBuffer>>()
  let bytes = 0
  for (const [path, file] of outputs) {
    if (file.kind === "special") return undefined
    if (file.kind !== "file" || contents.has(file.digest)) continue
    bytes += (await stat(join(directory, path))).size
    if (bytes > maxOutputBytes) return undefined
    contents.set(file.digest, new Uint8Array(await readFile(join(directory, path))))
  }
  return { outputs, contents }
}

export const hasSoundContents = (outputs: Tree, contents: ReadonlyMap<string, Uint8Array>): boolean =>
  [...outputs.values()].every(
    (file) =>
      file.kind !== "file" || (contents.has(file.digest) && digestBytes(contents.get(file.digest)!) === file.digest)
  )

/** The entries that are replaced as a whole. A wildcard only says where outputs may be, so it removes nothing. */
const wholeEntries = (entries: ReadonlyArray<Entry>): ReadonlyArray<Entry> =>
  entries.flatMap((entry) => {
    if (typeof entry === "string") return entry.includes("*") ? [] : [entry]
    return entry._tag === "Filegroup" ? wholeEntries(entry.entries) : entry._tag === "Glob" ? [] : [entry]
  })

export const restoreOutputs = (
  directory: string,
  { writeSet, removes = [] }: FileBoundary,
  outputs: Tree,
  contents: ReadonlyMap<string, Uint8Array>
): Promise<void> => {
  const isReplaced = namedBy([...wholeEntries(writeSet), ...removes])
  return apply(directory, outputs, (path) => outputs.has(path) || isReplaced(path), {
    write: (digest, path) => writeFile(path, contents.get(digest)!, { flag: "wx" })
  })
}
