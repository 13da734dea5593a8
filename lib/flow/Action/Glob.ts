/** File patterns with inclusions and exclusions. */
import type * as FileSet from "../../plan/FileSet.ts"

export { Glob, matchesGlob, matchesPattern, Pattern } from "../../plan/FileSet.ts"
/** A decoded `Glob`. */
export type Type = typeof FileSet.Glob.Type
