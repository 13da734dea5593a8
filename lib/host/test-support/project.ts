import { mkdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { scratch } from "../../store/database/test-support/databases.ts"

type Files = Record<string, string | Uint8Array>

/** A user's directory. Files are saved as many editors do it, by renaming another over them. */
export const makeProject = (files: Files = {}) => {
  const directory = realpathSync(scratch())
  const path = (name: string) => join(directory, name)
  const save = (changed: Files) => {
    for (const [name, content] of Object.entries(changed)) {
      mkdirSync(dirname(path(name)), { recursive: true })
      writeFileSync(path(`${name}~`), content)
      renameSync(path(`${name}~`), path(name))
    }
  }
  save(files)
  return {
    directory,
    path,
    save,
    read: (name: string) => readFileSync(path(name)),
    remove: (name: string) => rmSync(path(name), { recursive: true })
  }
}

/** As PowerShell's `>` writes it. */
export const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le")
