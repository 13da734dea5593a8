/** Where this copy of Signalbox lives. */
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"

export const packageRoot = fileURLToPath(new URL("../..", import.meta.url))

export const manifest: {
  readonly name: string
  readonly version: string
  readonly exports: Readonly<Record<string, string | null>>
} = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8"))

const runsFromSource = import.meta.url.endsWith(".ts")

/** The file behind each import of the package, in the tree that this process runs: compiled or source. */
export const entryPoints = (): Record<string, string> =>
  Object.fromEntries(
    Object.entries(manifest.exports).flatMap(([subpath, built]) => {
      if (built === null) return []
      const file = runsFromSource ? built.replace(/^\.\/dist\/(.*)\.js$/, "./lib/$1.ts") : built
      return [[manifest.name + subpath.slice(1), join(packageRoot, file)]]
    })
  )
