/** Makes the directories that hold payloads, secrets and tokens. */
import { existsSync, mkdirSync, writeFileSync } from "node:fs"
import { basename, join } from "node:path"

/** The default one is inside the user's project, so it keeps itself out of git. Any other may hold files of theirs. */
export const makeDataDirectory = (path: string): void => {
  mkdirSync(path, { recursive: true, mode: 0o700 })
  const ignoreFile = join(path, ".gitignore")
  if (basename(path) === ".signalbox" && !existsSync(ignoreFile)) writeFileSync(ignoreFile, "*\n")
}
