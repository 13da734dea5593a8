/** A file beside a SQLite database that has been copied to PostgreSQL. Its open runs must not go on in both. */
import { existsSync, readFileSync, writeFileSync } from "node:fs"
import { DatabaseError } from "./DatabaseError.ts"

const markerOf = (realPath: string) => `${realPath}-moved`

export const markMoved = (realPath: string, target: string): void =>
  writeFileSync(markerOf(realPath), target, { flush: true })

export const refuseIfMoved = (realPath: string): void => {
  const marker = markerOf(realPath)
  if (!existsSync(marker)) return
  throw new DatabaseError({
    code: "moved",
    message: `The database ${realPath} was copied to ${readFileSync(marker, "utf8")}, and its open runs would go on in both places. Start on that URL. If nothing has run there, delete ${marker} to use this file again.`
  })
}
