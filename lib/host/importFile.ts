/** Runs a user's TypeScript or JavaScript, on the host's `effect` and `signalbox` and with the project's tsconfig paths. */
import { getTsconfig, type TsConfigJsonResolved } from "get-tsconfig"
import { createJiti, type Jiti, type JitiOptions } from "jiti"
import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { dirname, isAbsolute, join, normalize, sep } from "node:path"
import { fileURLToPath } from "node:url"
import { sourceFiles } from "../flow/declaredAt.ts"
import { compile, hook } from "./compile.ts"
import { entryPoints, packageRoot } from "./installation.ts"

/** Hears what a load depends on. With one, the project's files are run again by a later load. */
export interface Tracker {
  /** A file that is about to be read, or would be if it were there. */
  readonly file: (path: string) => void
  /** Something else that it depends on, such as an import that was not found, and the way to look at it. */
  readonly state: (name: string, look: () => string) => void
}

const effectManifest = createRequire(import.meta.url).resolve("effect/package.json")

const base: JitiOptions = {
  // The engine and the flows must share one copy of each, wherever the file is and whatever is installed beside it.
  alias: { ...entryPoints(), "effect/package.json": effectManifest, effect: join(dirname(effectManifest), "dist") },
  // jiti's cache may fall back to the shared temporary directory, where another user could plant code.
  fsCache: false
}

const plain = createJiti(import.meta.url, base)

const isShared = (id: string) => /^(effect|signalbox)(\/|$)/.test(id)

const isProjects = (path: string) =>
  !path.split(sep).includes("node_modules") &&
  !["dist", "lib"].some((own) => path.startsWith(join(packageRoot, own, sep)))

const locate = (jiti: Jiti, id: string) => {
  const found = jiti.esmResolve(id, { try: true })
  return found?.startsWith("file:") ? fileURLToPath(found) : found
}

/** A tsconfig path may give a package its types. The code is still the package's. */
const pastDeclarations = (from: Jiti, importer: string, id: string) =>
  /^[^.]/.test(id) && /\.d\.[cm]?ts$/.test(locate(from, id) ?? "") ? createJiti(importer, base).esmResolve(id) : id

/** A tsconfig may extend a package that is not installed in production. That matters only if an import needs it. */
const withPaths = (file: string, options: JitiOptions): { readonly jiti: Jiti; readonly fault?: string } => {
  try {
    return { jiti: createJiti(file, options) }
  } catch (error) {
    return { jiti: createJiti(file, { ...options, tsconfigPaths: false }), fault: (error as Error).message }
  }
}

/** The nearest tsconfig with all that it extends, as jiti reads it. */
const tsconfigOf = (path: string): { readonly config?: TsConfigJsonResolved; readonly fault?: string } => {
  try {
    return getTsconfig(dirname(path)) ?? {}
  } catch (error) {
    return { fault: String(error) }
  }
}

/** The keys in the module cache that tracked loads have added. */
const cached = new Set<string>()

/** Gives the exports of the file at an absolute `path`. */
export const importFile = async (path: string, tracker?: Tracker): Promise<{ readonly default?: unknown }> => {
  const importSource = tsconfigOf(path).config?.compilerOptions?.jsxImportSource ?? "react"
  const resolving: JitiOptions = {
    ...base,
    tsconfigPaths: dirname(path),
    extensions: [...plain.options.extensions!, ".jsx"],
    jsx: { runtime: "automatic", importSource }
  }

  /** Notes the project's files. Under a tracker it gives one that is JavaScript, which Node itself would run once and never again. */
  const track = (from: Jiti, importer: string, id: string) => {
    const file = locate(from, id)
    if (file === undefined)
      tracker?.state(`${id} from ${importer}`, () => locate(withPaths(importer, resolving).jiti, id) ?? "missing")
    if (file === undefined || !isAbsolute(file) || !isProjects(file)) return undefined
    sourceFiles.add(file)
    if (!tracker) return undefined
    tracker.file(file)
    cached.add(file)
    return /\.[cm]?js$/.test(file) && !(file in from.cache) ? file : undefined
  }

  const importsOf = (from: Jiti, importer: string) => {
    const load = (async: boolean) => (given: string) => {
      // These come before the tsconfig's paths.
      if (isShared(given)) {
        // jiti would name the path that the alias made of it, and this file as its importer.
        if (!locate(plain, given)) throw new Error(`Cannot find module '${given}'\nRequire stack:\n- ${importer}`)
        return async ? plain.import(given) : plain(given)
      }
      const id = pastDeclarations(from, importer, given)
      const filename = track(from, importer, id)
      if (filename === undefined) return async ? from.import(id) : from(id)
      return from.evalModule(readFileSync(filename, "utf8"), { filename, async, forceTranspile: true })
    }
    return [Object.assign(load(false), from), load(true)] as const
  }

  if (tracker) {
    for (const key of Object.keys(plain.cache)) if (cached.has(normalize(key))) delete plain.cache[key]
    tracker.state("tsconfig", () => JSON.stringify(tsconfigOf(path)))
  }
  const { jiti, fault } = withPaths(path, { ...resolving, transform: compile, virtualModules: { [hook]: importsOf } })
  try {
    return (await importsOf(jiti, path)[1](path)) as { readonly default?: unknown }
  } catch (error) {
    if (fault !== undefined && error instanceof Error && error.message.startsWith("Cannot find ")) {
      error.message += `\nThe paths in tsconfig.json were not used: ${fault}`
    }
    throw error
  }
}
