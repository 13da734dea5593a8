/** A digest of the loaded source, equal in any process and directory. It tells a restart from a deploy. */
import * as Context from "effect/Context"
import { createHash } from "node:crypto"
import { readFileSync } from "node:fs"
import { Implementations } from "../../../flow/Action/Implementations.ts"
import { sourceFiles } from "../../../flow/declaredAt.ts"
import type * as Flow from "../../../flow/Flow/model.ts"
import { withoutComments } from "./withoutComments.ts"

const digest = (content: string) => createHash("sha256").update(content).digest("base64url")

/** The last reading of each file, so that a reload pays only for those that have changed. */
const read = new Map<string, { readonly text: string; readonly digest: string }>()

const digestOfFile = (path: string) => {
  try {
    const text = readFileSync(path, "utf8")
    // In JSX, `//` may be text.
    if (read.get(path)?.text !== text)
      read.set(path, { text, digest: digest(/\.[cm]?[jt]s$/.test(path) ? withoutComments(text) : text) })
    return read.get(path)!.digest
  } catch {
    // A stack trace may name a file that a bundler has since merged into another.
    return undefined
  }
}

interface Loaded {
  readonly flow: Flow.Any
  readonly services: Context.Context<never>
}

export class Fingerprint {
  readonly #files = new Map<string, string | undefined>()
  #text: string | undefined

  /** Call it whenever code is added. Files are read at once, because a deploy may replace them long before the restart. */
  refresh(): void {
    this.#text = undefined
    if (this.#files.size === sourceFiles.size) return
    for (const path of sourceFiles) if (!this.#files.has(path)) this.#files.set(path, digestOfFile(path))
  }

  /** Functions count as well as files, since one file may hold several versions and load one of them. */
  of(loaded: () => ReadonlyArray<Loaded>, deployment: string | undefined): string {
    if (this.#text !== undefined) return this.#text
    const flows = loaded()
    const tables = new Set(flows.flatMap(({ services }) => Context.getOrUndefined(services, Implementations) ?? []))
    const parts = new Set([
      ...[...this.#files.values()].filter((file) => file !== undefined),
      ...flows.map(({ flow }) => `${flow._tag} ${withoutComments(String(flow.body))}`),
      ...[...tables].flatMap((table) =>
        table.all().map(({ name, handler }) => `${name} ${withoutComments(String(handler))}`)
      )
    ])
    return (this.#text = digest(JSON.stringify([deployment, ...[...parts].toSorted()])).slice(0, 16))
  }
}
