/** Finds a file that one declaration both writes and removes. */
import * as Iterable from "effect/Iterable"
import { type Entry, type Filegroup, matchesEntry, matchesPattern, type Pattern, patternsOf } from "./FileSet.ts"

/** Stands for whatever a wildcard matches. */
const filler = "x"
const mostCandidates = 256

// The usual file systems of macOS and Windows take two names for one if they differ only in case or Unicode form.
const fold = (path: string) => path.normalize("NFC").toLowerCase()

type SingleEntry = Filegroup["entries"][number]

const ungrouped = (entry: Entry): ReadonlyArray<SingleEntry> =>
  typeof entry === "object" && entry._tag === "Filegroup" ? entry.entries : [entry]

const folded = (entry: SingleEntry): SingleEntry => {
  if (typeof entry === "string") return fold(entry)
  if (entry._tag === "TreeArtifact") return { ...entry, path: fold(entry.path) }
  const [first, ...rest] = entry.include
  return { ...entry, include: [fold(first), ...rest.map(fold)], exclude: entry.exclude?.map(fold) }
}

const longer = (a: string, b: string) => (a.length > b.length ? a : b)

/** A name that both of these patterns for one name match, if there is any. */
const commonName = (a: string, b: string): string | undefined => {
  const [x, y] = [a.split("*"), b.split("*")]
  const parts = [longer(x[0]!, y[0]!), ...x.slice(1, -1), ...y.slice(1, -1), longer(x.at(-1)!, y.at(-1)!)]
  const name = x.length === 1 ? a : y.length === 1 ? b : parts.join("*").replaceAll(/\*+/g, filler)
  return matchesPattern(a, name) && matchesPattern(b, name) ? name : undefined
}

/** Paths that may match both patterns, which are given as lists of names. */
function* commonPaths(a: Array<string>, b: Array<string>, path: Array<string> = []): Generator<string> {
  if (a.length === 0 && b.length === 0) return yield path.join("/")
  if (a[0] === "**") yield* commonPaths(a.slice(1), b, path)
  if (b[0] === "**") yield* commonPaths(a, b.slice(1), path)
  const name = a[0] === undefined || b[0] === undefined ? undefined : commonName(a[0], b[0])
  if (name === undefined) return
  // `**` may match further names. Of two, one must end here, or the search would not.
  const [restA, restB] = [a[0] === "**" && b[0] !== "**" ? a : a.slice(1), b[0] === "**" ? b : b.slice(1)]
  yield* commonPaths(restA, restB, [...path, name])
}

const overlap = (written: SingleEntry, removed: Pattern): string | undefined => {
  const [entry, removal] = [folded(written), fold(removed)]
  const tree = typeof entry === "object" && entry._tag === "TreeArtifact" ? [entry.path] : []
  for (const pattern of [...tree, ...patternsOf(entry)]) {
    // A directory cannot be removed while a file in it stays.
    const gone = !removal.includes("*") && pattern.startsWith(`${removal}/`) ? `${removal}/**` : removal
    for (const path of Iterable.take(commonPaths(pattern.split("/"), gone.split("/")), mostCandidates)) {
      if (path !== "" && matchesEntry(entry, path) && matchesPattern(gone, path)) return path
    }
  }
  return undefined
}

/** Says which path is both written and removed, or gives `undefined` if none is. */
export const describeRemovedWrite = (
  writes: ReadonlyArray<Entry>,
  removes: ReadonlyArray<Pattern> = []
): string | undefined => {
  for (const removed of removes) {
    for (const written of writes.flatMap(ungrouped)) {
      const path = overlap(written, removed)
      if (path === undefined) continue
      const patterns = patternsOf(written).map((pattern) => JSON.stringify(pattern))
      return (
        `A path cannot be both written and removed, but ${JSON.stringify(path)} is written by ${patterns.join(", ")} ` +
        `and removed by ${JSON.stringify(removed)}. Take it out of one of them, or use a Glob with exclude.`
      )
    }
  }
  return undefined
}
