/** Ways to name files in a workspace. */
import * as Schema from "effect/Schema"
import picomatch from "picomatch/posix.js"

/** What a write outside a boundary does: under `hard` it fails the step, and under `expected` it is recorded. */
export const BoundaryMode = Schema.Literals(["hard", "expected"])
export type BoundaryMode = typeof BoundaryMode.Type

const isInsideWorkspace = (path: string): boolean =>
  !/^[A-Za-z]:|[\\\p{Cc}]/u.test(path) && path.split("/").every((part) => part !== "" && part !== "." && part !== "..")

/** A path relative to the workspace. `*` stands for any part of one name and `**` for any depth; the rest is literal. */
export const Pattern = Schema.String.check(
  Schema.makeFilter(isInsideWorkspace, {
    expected: 'a path relative to the workspace, with forward slashes and no empty, "." or ".." segment'
  })
)
export type Pattern = typeof Pattern.Type

/** The files that match any of `include` and none of `exclude`. */
export const Glob = Schema.TaggedStruct("Glob", {
  include: Schema.NonEmptyArray(Pattern),
  exclude: Schema.optional(Schema.Array(Pattern))
})
export type Glob = typeof Glob.Type

/** A directory that is captured and restored as a whole. */
export const TreeArtifact = Schema.TaggedStruct("TreeArtifact", { path: Pattern })
export type TreeArtifact = typeof TreeArtifact.Type

/** A named list of files, for use in several declarations. */
export const Filegroup = Schema.TaggedStruct("Filegroup", {
  name: Schema.NonEmptyString,
  entries: Schema.Array(Schema.Union([Pattern, Glob, TreeArtifact]))
})
export type Filegroup = typeof Filegroup.Type

/** Any way to name files. */
export const Entry = Schema.Union([Pattern, Glob, Filegroup, TreeArtifact])
export type Entry = typeof Entry.Type

/** Names a list of files. Throws if an entry reaches outside the workspace. */
export const makeFilegroup = (name: string, entries: Filegroup["entries"]): Filegroup =>
  Schema.decodeSync(Filegroup)({ _tag: "Filegroup", name, entries })

/** Whether a pattern matches a workspace-relative path. Wildcards match names that begin with a dot too. */
export const matchesPattern = (pattern: Pattern, path: string): boolean => {
  if (!pattern.includes("*")) return pattern === path
  // Brackets, braces and parentheses are common in file names, and picomatch would read them as syntax.
  return picomatch.isMatch(path, pattern.replaceAll(/[()[\]{}!?+@|^$"]/g, "\\$&"), { dot: true, strictSlashes: true })
}

/** Whether a glob includes a path and does not exclude it. */
export const matchesGlob = (glob: Glob, path: string): boolean =>
  glob.include.some((pattern) => matchesPattern(pattern, path)) &&
  !glob.exclude?.some((pattern) => matchesPattern(pattern, path))

/** Whether an entry of any kind names a path. */
export const matchesEntry = (entry: Entry, path: string): boolean => {
  if (typeof entry === "string") return matchesPattern(entry, path)
  if (entry._tag === "Glob") return matchesGlob(entry, path)
  if (entry._tag === "Filegroup") return entry.entries.some((member) => matchesEntry(member, path))
  return path === entry.path || path.startsWith(`${entry.path}/`)
}

/** Patterns that between them match every file that an entry names. Exclusions are not subtracted. */
export const patternsOf = (entry: Entry): ReadonlyArray<Pattern> => {
  if (typeof entry === "string") return [entry]
  if (entry._tag === "Glob") return entry.include
  return entry._tag === "Filegroup" ? entry.entries.flatMap(patternsOf) : [`${entry.path}/**`]
}
