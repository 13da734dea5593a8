/**
 * What a function's source text does not say: the variables that it closes over, and where it is written. Both come from
 * Node's inspector, through a session inside this process that opens no port. Elsewhere there is no answer.
 */
// oxlint-disable-next-line no-restricted-imports -- Only types, which no browser is sent.
import type { Debugger, Runtime, Session } from "node:inspector"
import type { SourceLocation } from "../../../plan/ast.ts"

// Asked for and not imported, so that this file still runs in a browser.
const builtIn: typeof process.getBuiltinModule = (id: string) => globalThis.process.getBuiltinModule(id)

const handoverKey = "signalbox/inspected"

/** Passes objects to and from the inspector. It hangs on the inspector's module, which every context shares. */
interface Handover {
  readonly subject: unknown
  result?: unknown
}

const handoverExpression = `process.getBuiltinModule("node:inspector")[Symbol.for("${handoverKey}")]`

/** A session on its own thread answers before `post` returns. */
const ask = <A>(session: Session, method: string, parameters: object = {}): A => {
  let answer: { readonly error: Error | null; readonly result: unknown } | undefined
  session.post(method, parameters, (error, result) => (answer = { error, result }))
  if (answer?.error !== null) throw answer?.error ?? new Error(`${method} was not answered`)
  return answer.result as A
}

const inspect = <A>(
  subject: unknown,
  property: "[[Scopes]]" | "[[FunctionLocation]]",
  use: (found: Runtime.RemoteObject, session: Session, handover: Handover) => A
): A | undefined => {
  try {
    const inspector = builtIn("node:inspector")
    const [session, handover] = [new inspector.Session(), { subject }]
    session.connect()
    try {
      Reflect.set(inspector, Symbol.for(handoverKey), handover)
      const expression = `${handoverExpression}.subject`
      const { objectId } = ask<Runtime.EvaluateReturnType>(session, "Runtime.evaluate", { expression }).result
      const { internalProperties } = ask<Runtime.GetPropertiesReturnType>(session, "Runtime.getProperties", {
        objectId,
        ownProperties: true
      })
      const found = internalProperties?.find(({ name }) => name === property)?.value
      return found && use(found, session, handover)
    } finally {
      Reflect.deleteProperty(inspector, Symbol.for(handoverKey))
      session.disconnect()
    }
  } catch {
    // A browser has no inspector, and Node's permission model denies it.
    return undefined
  }
}

type Variables = Readonly<Record<string, unknown>>

/** The variables around a function, innermost scope first and the globals last. It takes about half a millisecond. */
export const scopesOf = (callback: unknown): ReadonlyArray<Variables> | undefined =>
  inspect(callback, "[[Scopes]]", ({ objectId }, session, handover) => {
    const functionDeclaration = `function () { ${handoverExpression}.result = this }`
    ask(session, "Runtime.callFunctionOn", { objectId, functionDeclaration })
    return Array.from(handover.result as ArrayLike<{ readonly object: Variables }>, (scope) => scope.object)
  })

type Script = Pick<Debugger.ScriptParsedEventDataType, "url" | "sourceMapURL">

/** Listing the scripts takes a tenth of a second, so each one that was asked for is kept. */
const scripts = new Map<string, Script>()

const scriptOf = (session: Session, id: string): Script | undefined => {
  if (scripts.has(id)) return scripts.get(id)
  session.on("Debugger.scriptParsed", ({ params: { scriptId, url, sourceMapURL } }) => {
    if (scriptId === id) scripts.set(id, { url, sourceMapURL })
  })
  ask(session, "Debugger.enable")
  ask(session, "Debugger.disable")
  return scripts.get(id)
}

const pathOf = (url: string) => (url.startsWith("file:") ? builtIn("node:url").fileURLToPath(url) : url)

/** Where a piece of code is. */
export interface Position extends SourceLocation {
  /** The line as it was written, if a source map has it. */
  readonly text?: string | undefined
  readonly isMapped: boolean
  /** The code that runs is minified, and so has other names than its author gave it. */
  readonly isMinified: boolean
}

/** No person writes a line this long. */
const minifiedFromColumn = 300

/** Where a place in compiled or bundled code was written, if the script has a source map. Both count from zero. */
const original = ({ url, sourceMapURL }: Script, line: number, column: number) => {
  if (!sourceMapURL) return undefined
  try {
    const base = builtIn("node:url").pathToFileURL(pathOf(url))
    const json = sourceMapURL.startsWith("data:")
      ? Buffer.from(sourceMapURL.slice(sourceMapURL.indexOf(",") + 1), "base64").toString()
      : builtIn("node:fs").readFileSync(new URL(sourceMapURL, base), "utf8")
    const map = new (builtIn("node:module").SourceMap)(JSON.parse(json))
    const entry = map.findEntry(line, column)
    if (!("originalSource" in entry)) return undefined
    const { originalSource: source, originalLine } = entry
    // A map that is made of sections has neither list.
    const { sources, sourcesContent }: Partial<typeof map.payload> = map.payload
    // webpack writes "webpack://<package>/./lib/flows.ts".
    const path = /^webpack:\/\/.*?\/(?:\.\/|(?=\.\.\/))(.*)/.exec(source)?.[1] ?? pathOf(new URL(source, base).href)
    return { path, line: originalLine + 1, text: sourcesContent?.[sources!.indexOf(source)]?.split("\n")[originalLine] }
  } catch {
    // Source maps are often left out of a deploy.
    return undefined
  }
}

/** The position of a place in a function. `lead` is the function's source from its parameters up to that place. */
export const locate = (callback: unknown, lead: string): Position | undefined =>
  inspect(callback, "[[FunctionLocation]]", ({ value }, session) => {
    const { scriptId, lineNumber, columnNumber = 0 } = value as Debugger.Location
    const script = scriptOf(session, scriptId)
    if (!script?.url) return undefined
    const lines = lead.split("\n")
    const [line, column] = [lineNumber + lines.length - 1, lines.at(-1)!.length + (lines.length > 1 ? 0 : columnNumber)]
    const mapped = original(script, line, column)
    const where = mapped ?? { path: pathOf(script.url), line: line + 1 }
    return { ...where, isMapped: mapped !== undefined, isMinified: column >= minifiedFromColumn }
  })
