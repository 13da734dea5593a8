/** Named groups of file declarations. */
import type * as FileSet from "../../plan/FileSet.ts"

export { Filegroup, makeFilegroup as make } from "../../plan/FileSet.ts"
/** A decoded `Filegroup`. */
export type Type = typeof FileSet.Filegroup.Type
