import { existsSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"

/** A folder of published test vectors, kept beside the project. Tests that need it skip when it is absent. */
export const sharedData = (name: string) => {
  const folder = fileURLToPath(new URL(`../../../../shared/data/${name}`, import.meta.url))
  return {
    isPresent: existsSync(folder),
    list: (directory = ".") => readdirSync(join(folder, directory)).filter((file) => file.endsWith(".json")),
    read: (file: string) => readFileSync(join(folder, file), "utf8")
  }
}
