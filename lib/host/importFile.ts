/** Runs a user's TypeScript or JavaScript, on the host's `effect` and `signalbox` and with the paths of each file's own tsconfig. */
import { createJiti, type Jiti, type JitiOptions, type TransformOptions } from "jiti"
import { readFileSync, realpathSync } from "node:fs"
import { createRequire } from "node:module"
import { dirname, isAbsolute, join, normalize, sep } from "node:path"
import { fileURLToPath } from "node:url"
import { sourceFiles } from "../flow/declaredAt.ts"
import { compile, hook } from "./compile.ts"
import { entryPoints, packageRoot } from "./installation.ts"
import { type Tracker, Tsconfigs } from "./Tsconfigs.ts"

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

const isBare = (id: string) => !id.startsWith(".") && !isAbsolute(id) && !/^(node|file|data):/.test(id)

/** A tsconfig path may give a package its types. The code is still the package's. */
const isCode = (file: string | undefined) => file !== undefined && !/\.d\.[cm]?ts$/.test(file)

/** Gives the file that a tsconfig makes of an import, or else the import as it is. `entry` is the file that is loaded. */
const applyPaths = (tsconfigs: Tsconfigs, entry: string, from: Jiti, importer: string, id: string): string => {
  if (!isBare(id)) return id
  const by = (file: string) => (tsconfigs.of(file)?.placesOf(id) ?? []).map((place) => locate(from, place)).find(isCode)
  const own = tsconfigs.of(importer)
  if (!own) return by(entry) ?? id
  // TypeScript reads an imported file with the entry's paths, so a package may rely on an alias that it does not have.
  return by(importer) ?? (own.hasAlias(id) || locate(from, id) ? id : (by(entry) ?? id))
}

/** The keys in the module cache that tracked loads have added. */
const cached = new Set<string>()

/** Gives the exports of the file at an absolute `path`. */
export const importFile = async (path: string, tracker?: Tracker): Promise<{ readonly default?: unknown }> => {
  const entry = realpathSync(path)
  const tsconfigs = new Tsconfigs(tracker)
  const resolving: JitiOptions = { ...base, tsconfigPaths: false, extensions: [...plain.options.extensions!, ".jsx"] }
  /** About the last import that was not found, if its file's tsconfig could not be read. */
  let unusedPaths: string | undefined

  const transform = (options: TransformOptions) => {
    const [own, ofEntry] = [tsconfigs.of(options.filename ?? entry), tsconfigs.of(entry)]
    const importSource = own?.jsxImportSource ?? ofEntry?.jsxImportSource ?? "react"
    return compile({ ...options, jsx: { runtime: "automatic", importSource } })
  }

  /** Notes the project's files. Under a tracker it gives one that is JavaScript, which Node itself would run once and never again. */
  const track = (from: Jiti, importer: string, id: string) => {
    const file = locate(from, id)
    if (file === undefined) {
      const own = tsconfigs.of(importer)
      unusedPaths = own?.fault && `The paths in ${own.path} were not used: ${own.fault}`
      tracker?.state(`${id} from ${importer}`, () => {
        const fresh = createJiti(importer, resolving)
        return locate(fresh, applyPaths(tsconfigs, entry, fresh, importer, id)) ?? "missing"
      })
    }
    if (file === undefined || !isAbsolute(file) || !isProjects(file)) return undefined
    sourceFiles.add(file)
    if (!tracker) return undefined
    tracker.file(file)
    cached.add(file)
    return /\.[cm]?js$/.test(file) && !(file in from.cache) ? file : undefined
  }

  const importsOf = (from: Jiti, importer: string) => {
    const target = (id: string) => (isShared(id) ? id : applyPaths(tsconfigs, entry, from, importer, id))
    const load = (async: boolean) => (given: string) => {
      // These come before the tsconfig's paths.
      if (isShared(given)) {
        // jiti would name the path that the alias made of it, and this file as its importer.
        if (!locate(plain, given)) throw new Error(`Cannot find module '${given}'\nRequire stack:\n- ${importer}`)
        return async ? plain.import(given) : plain(given)
      }
      const id = target(given)
      const filename = track(from, importer, id)
      if (filename === undefined) return async ? from.import(id) : from(id)
      return from.evalModule(readFileSync(filename, "utf8"), { filename, async, forceTranspile: true })
    }
    const resolve = Object.assign(
      (id: string, options?: { paths?: Array<string> }) => from.resolve(target(id), options),
      from.resolve
    )
    const resolveUrl = (id: string, parent?: string) => from.esmResolve(target(id), parent)
    return [Object.assign(load(false), from, { resolve }), load(true), resolveUrl] as const
  }

  if (tracker) for (const key of Object.keys(plain.cache)) if (cached.has(normalize(key))) delete plain.cache[key]
  const jiti = createJiti(path, { ...resolving, transform, virtualModules: { [hook]: importsOf } })
  try {
    return (await importsOf(jiti, path)[1](path)) as { readonly default?: unknown }
  } catch (error) {
    if (unusedPaths && error instanceof Error && error.message.startsWith("Cannot find ")) {
      error.message += `\n${unusedPaths}`
    }
    throw error
  }
}
