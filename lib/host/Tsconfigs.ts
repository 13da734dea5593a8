/** Finds the tsconfig that governs each file of one load, as an editor would. */
import { createFilesMatcher, createPathsMatcher, parseTsconfig, type TsConfigResult } from "get-tsconfig"
import { statSync } from "node:fs"
import { dirname, join, resolve } from "node:path"

/** Hears what a load depends on. With one, the project's files are run again by a later load. */
export interface Tracker {
  /** A file that is about to be read, or would be if it were there. */
  readonly file: (path: string) => void
  /** Something else that it depends on, such as an import that was not found, and the way to look at it. */
  readonly state: (name: string, look: () => string) => void
}

export interface Tsconfig {
  readonly path: string
  /** Where `paths` and `baseUrl` say that an import may be, in the order to try. */
  readonly placesOf: (id: string) => ReadonlyArray<string>
  /** Whether one of its `paths` is for this import. */
  readonly hasAlias: (id: string) => boolean
  readonly includes: (file: string) => boolean
  readonly references: ReadonlyArray<string>
  readonly jsxImportSource?: string | undefined
  /** Why it could not be read. It may extend a package that production lacks, which matters only if an import needs it. */
  readonly fault?: string
}

const isFile = (path: string) => {
  try {
    return statSync(path).isFile()
  } catch {
    return false
  }
}

const fitsPattern = (id: string, pattern: string) => {
  const [before = "", after] = pattern.split("*")
  return after === undefined ? id === before : id.startsWith(before) && id.endsWith(after)
}

const fromParsed = (parsed: TsConfigResult): Tsconfig => {
  const { path, config } = parsed
  const { paths = {}, jsxImportSource } = config.compilerOptions ?? {}
  const matchFile = createFilesMatcher(parsed)
  return {
    path,
    placesOf: createPathsMatcher(parsed) ?? (() => []),
    hasAlias: (id) => Object.keys(paths).some((pattern) => fitsPattern(id, pattern)),
    includes: (file) => matchFile(file) !== undefined,
    references: (config.references ?? []).map((reference) => {
      const target = resolve(dirname(path), reference.path)
      return target.endsWith(".json") ? target : join(target, "tsconfig.json")
    }),
    jsxImportSource
  }
}

const read = (path: string): Tsconfig => {
  try {
    return fromParsed({ path, config: parseTsconfig(path) })
  } catch (error) {
    const fault = (error as Error).message
    return { path, placesOf: () => [], hasAlias: () => false, includes: () => false, references: [], fault }
  }
}

/** The tsconfig with all that it extends. */
const stateOf = (path: string) => {
  try {
    return JSON.stringify(parseTsconfig(path))
  } catch (error) {
    return String(error)
  }
}

export class Tsconfigs {
  readonly #byPath = new Map<string, Tsconfig>()
  readonly #byFile = new Map<string, Tsconfig | undefined>()

  constructor(readonly tracker?: Tracker) {}

  /** The nearest tsconfig. If that leaves the file to a project that it refers to, then that project's. */
  of(file: string): Tsconfig | undefined {
    if (!this.#byFile.has(file)) {
      const nearest = this.#nearest(dirname(file))
      this.#byFile.set(file, nearest && (this.#including(file, nearest) ?? nearest))
    }
    return this.#byFile.get(file)
  }

  #nearest(directory: string): Tsconfig | undefined {
    const path = join(directory, "tsconfig.json")
    this.tracker?.file(path)
    if (isFile(path)) return this.#at(path)
    return dirname(directory) === directory ? undefined : this.#nearest(dirname(directory))
  }

  #including(file: string, first: Tsconfig): Tsconfig | undefined {
    // A set, since references may form a circle.
    const met = new Set([first])
    for (const tsconfig of met) {
      if (tsconfig.includes(file)) return tsconfig
      for (const path of tsconfig.references) met.add(this.#at(path))
    }
    return undefined
  }

  #at(path: string): Tsconfig {
    if (!this.#byPath.has(path)) {
      this.tracker?.state(`tsconfig ${path}`, () => stateOf(path))
      this.#byPath.set(path, read(path))
    }
    return this.#byPath.get(path)!
  }
}
