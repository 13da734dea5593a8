import { resolve } from "node:path"
import { fileURLToPath } from "node:url"
import { DatabaseError } from "./DatabaseError.ts"

const invalid = (why: string) =>
  new DatabaseError({
    code: "invalid_url",
    message: `The database URL ${why}. Give one such as file:.signalbox/signalbox.db.`
  })

export const isPostgresUrl = (url: string): boolean => /^postgres(ql)?:/i.test(url)

/**
 * The absolute path that a SQLite URL names. `file:PATH` is taken as written; `file:///PATH` is percent-decoded.
 * No message repeats the URL, which may hold a password.
 */
export const pathOf = (url: string): string => {
  if (!url.startsWith("file:")) throw invalid("must start with file: or postgres://")
  const path = url.slice("file:".length)
  if (path === "") throw invalid("names no file")
  if (path === ":memory:") throw invalid("must name a file (Engine.layerMemory is the throw-away store)")
  if (path.includes("?")) throw invalid("takes no parameters")
  if (!path.startsWith("//")) return resolve(path)
  if (url.includes("#")) throw invalid("must write # as %23")
  try {
    return fileURLToPath(url)
  } catch {
    throw invalid("is not a local path: write file:relative/path or file:///absolute/path")
  }
}
