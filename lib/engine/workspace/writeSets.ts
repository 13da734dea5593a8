/** Matches paths against what a step has declared that it writes. */
import type { FileBoundary } from "../../flow/Action/FileBoundary.ts"
import { type Entry, matchesEntry, matchesPattern, patternsOf } from "../../plan/FileSet.ts"
import { type Covers, withoutSlash } from "./tree.ts"

export type WriteSet = ReadonlyArray<Entry>

export const writeSetOf = ({ writeSet, removes = [] }: FileBoundary): WriteSet => [...writeSet, ...removes]

export const namedBy =
  (entries: ReadonlyArray<Entry>): Covers =>
  (path) =>
    entries.some((entry) => matchesEntry(entry, withoutSlash(path)))

/** Whether something that the entries name could lie under this path. */
export const leadsInto = (entries: ReadonlyArray<Entry>, path: string): boolean => {
  const names = withoutSlash(path).split("/")
  return entries.flatMap(patternsOf).some((pattern) => {
    const parts = pattern.split("/")
    const open = parts.findIndex((part) => part.includes("**"))
    const fixed = open === -1 ? names : names.slice(0, open)
    return (open !== -1 || parts.length > names.length) && fixed.every((name, at) => matchesPattern(parts[at]!, name))
  })
}

/** A step may also make the directories that its files need. */
export const allows = (writes: WriteSet, path: string): boolean =>
  namedBy(writes)(path) || (path.endsWith("/") && leadsInto(writes, path))

const namesMayMeet = (a: string, b: string) => {
  if (!a.includes("*")) return matchesPattern(b, a)
  if (!b.includes("*")) return matchesPattern(a, b)
  const [x, y] = [a.split("*"), b.split("*")]
  const [startA, startB, endA, endB] = [x[0]!, y[0]!, x.at(-1)!, y.at(-1)!]
  return (startA.startsWith(startB) || startB.startsWith(startA)) && (endA.endsWith(endB) || endB.endsWith(endA))
}

const patternsMayMeet = (a: ReadonlyArray<string>, b: ReadonlyArray<string>) => {
  for (let at = 0; at < Math.min(a.length, b.length); at++) {
    if (a[at]!.includes("**") || b[at]!.includes("**")) return namesMayMeet(a.at(-1)!, b.at(-1)!)
    if (!namesMayMeet(a[at]!, b[at]!)) return false
  }
  return true
}

// Some file systems ignore case.
const partsOf = (writes: WriteSet) => writes.flatMap(patternsOf).map((pattern) => pattern.toLowerCase().split("/"))

/** False only if no path can be in both. A step that declares nothing may write anything. */
export const mayOverlap = (a: WriteSet | undefined, b: WriteSet | undefined): boolean => {
  if (!a || !b) return true
  const others = partsOf(b)
  return partsOf(a).some((parts) => others.some((other) => patternsMayMeet(parts, other)))
}
