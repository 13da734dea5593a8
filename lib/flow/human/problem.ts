/** One thing wrong with an answer, and how it is put into words. */
import { clip } from "./rejections.ts"

/** The keys and indexes that lead to a part of a value. */
export type Path = ReadonlyArray<string | number>

/** What is wrong, as a sentence that can stand beside the field at `path`. */
export interface Problem {
  readonly path: Path
  readonly message: string
}

/** A problem as one line, with its place written like `items[0].name`. */
export const describe = ({ path, message }: Problem): string => {
  const place = path.map((key, index) => (typeof key === "number" ? `[${key}]` : index > 0 ? `.${key}` : key)).join("")
  // A long key must not crowd out the reason.
  const shown = place.length > 200 ? `${place.slice(0, 200).replace(/[\uD800-\uDBFF]$/, "")}... [truncated]` : place
  return clip(path.length === 0 ? message : `${shown}: ${message}`)
}
