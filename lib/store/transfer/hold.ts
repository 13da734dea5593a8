import Sqlite from "libsql"
import { holding } from "../database/restored.ts"

/** Puts the open runs of a copy in quarantine. */
export const holdOpenRuns = (path: string, at: number): void => {
  const { note, values, stop } = holding(`a backup taken at ${new Date(at).toISOString()}`, "signalbox backup", at)
  const connection = new Sqlite(path)
  try {
    connection.exec("PRAGMA synchronous = FULL; BEGIN IMMEDIATE")
    connection.prepare(note).run(values)
    connection.exec(`${stop}; COMMIT`)
  } finally {
    connection.close()
  }
}
