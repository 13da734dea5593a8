import * as Schema from "effect/Schema"
import * as FileSet from "../../plan/FileSet.ts"
import { describeRemovedWrite } from "../../plan/removedWrites.ts"
import { FileInput } from "./FileInput.ts"

/**
 * The files of its workspace that an action reads, writes and removes, and how strictly it is held to that.
 * No path may be both written and removed.
 */
export const FileBoundary = Schema.Struct({
  readSet: Schema.Array(Schema.Union([FileInput, FileSet.Entry])),
  writeSet: Schema.Array(FileSet.Entry),
  removes: Schema.optional(Schema.Array(FileSet.Pattern)),
  boundaryMode: FileSet.BoundaryMode
}).check(Schema.makeFilter(({ writeSet, removes }) => describeRemovedWrite(writeSet, removes)))
export type FileBoundary = typeof FileBoundary.Type
