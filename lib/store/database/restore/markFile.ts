/** The small files in which marks are kept. */
import { closeSync, fsyncSync, openSync, readFileSync, renameSync, rmSync, writeSync } from "node:fs"

export const draftSuffix = ".new"

/** Puts a new file in the place of the old, so that no reader sees half of one. `content` is given the new file's handle. */
export const writeMark = (path: string, content: (handle: number) => object, { flush = false } = {}): void => {
  const draft = path + draftSuffix
  const handle = openSync(draft, "w", 0o600)
  try {
    writeSync(handle, JSON.stringify(content(handle)))
    if (flush) fsyncSync(handle)
    renameSync(draft, path)
  } catch (error) {
    rmSync(draft, { force: true })
    throw error
  } finally {
    closeSync(handle)
  }
}

/** A power cut can leave a mark empty, which makes it `unreadable` and says nothing about the database. */
export const readMark = <Mark extends { readonly count: number }>(path: string): Mark | "missing" | "unreadable" => {
  try {
    const mark = JSON.parse(readFileSync(path, "utf8")) as Mark
    return Number.isSafeInteger(mark.count) ? mark : "unreadable"
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ENOENT" ? "missing" : "unreadable"
  }
}
