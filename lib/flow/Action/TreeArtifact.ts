/** A directory that is captured and restored as a whole. */
import type * as FileSet from "../../plan/FileSet.ts"

export { TreeArtifact } from "../../plan/FileSet.ts"
/** A decoded `TreeArtifact`. */
export type Type = typeof FileSet.TreeArtifact.Type
