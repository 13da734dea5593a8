/** A `.env` file, as part of this process's environment. */
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js"
import { parse } from "dotenv"
import * as Effect from "effect/Effect"
import { readFileSync, statSync } from "node:fs"
import { StartError } from "../StartError.ts"

type Variables = Readonly<Record<string, string>>

/** A comment may be in any encoding. A value must not reach the flows with its letters replaced. */
const variablesIn = (path: string): Variables => {
  const variables = parse(legacyHookDecode(readFileSync(path)))
  const garbled = Object.keys(variables).find((name) => variables[name]!.includes("\uFFFD"))
  if (garbled !== undefined) throw new Error(`the value of ${garbled} is not valid UTF-8. Save the file as UTF-8.`)
  return variables
}

export class EnvFile {
  readonly #real: ReadonlySet<string>
  #applied: Variables = {}

  /** What `env` holds now wins over the file, and the file over `defaults`. */
  constructor(
    readonly path: string,
    readonly env: Record<string, string | undefined>,
    readonly defaults: Variables = {}
  ) {
    this.#real = new Set(Object.keys(env))
  }

  /** The variables that come from the file. */
  get applied(): Variables {
    return this.#applied
  }

  /** Sets these in place of the last, which it gives. */
  apply(variables: Variables): Variables {
    const last = this.#applied
    this.#applied = Object.fromEntries(Object.entries(variables).filter(([name]) => !this.#real.has(name)))
    for (const name of Object.keys(last)) delete this.env[name]
    Object.assign(this.env, this.#applied)
    return last
  }

  /** Applies the file as it is now. A directory of that name, such as Python's, is no such file. */
  readonly load: Effect.Effect<Variables, StartError> = Effect.try({
    try: () => {
      const isThere = statSync(this.path, { throwIfNoEntry: false })?.isFile()
      return this.apply({ ...this.defaults, ...(isThere && variablesIn(this.path)) })
    },
    catch: (error) => new StartError({ message: `${this.path} cannot be read: ${(error as Error).message}` })
  })
}
