import * as Schema from "effect/Schema"
import * as FileSet from "../../plan/FileSet.ts"
import { FileInput } from "./FileInput.ts"

/** The files of its workspace that an action reads, writes and removes, and how strictly it is held to that. */
export const FileBoundary = Schema.Struct({
  readSet: Schema.Array(Schema.Union([FileInput, FileSet.Entry])),
  writeSet: Schema.Array(FileSet.Entry),
  removes: Schema.optional(Schema.Array(FileSet.Pattern)),
  boundaryMode: FileSet.BoundaryMode
})
export type FileBoundary = typeof FileBoundary.Type
