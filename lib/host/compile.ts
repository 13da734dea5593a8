/** Turns a user's file into code that jiti can run, and whose imports come to us first. */
import { createJiti, type TransformOptions, type TransformResult } from "jiti"

/** jiti has no hook on resolving, so each file begins by asking this virtual module for its ways to import. */
export const hook = "signalbox:imports"

const prelude = `[require, jitiImport, jitiESMResolve] = require("${hook}")(require, __filename);`

const compiler = createJiti(import.meta.url, { fsCache: false })

/** The prelude goes on a line that is there already, so that stack traces stay true. */
const withPrelude = (options: TransformOptions) => {
  const { source, ts, jsx } = options
  // Compiling would make CommonJS strict.
  if (!ts && !jsx && !/^#!|\b(import|export|await)\b/.test(source))
    return `${prelude}(function () {${source}\n}).call(this)`
  return compiler.transform(options).replace(/^(\/\/ #!.*\n)?\s*(["']use strict["'];)?/, `$&${prelude}`)
}

/** The last result for each file, so that a reload pays only for what has changed. */
const compiled = new Map<string, { readonly source: string; readonly code: string }>()

export const compile = (options: TransformOptions): TransformResult => {
  const { source, filename = "", async } = options
  // In any other TypeScript file, an angle bracket may begin a cast.
  const jsx = /\.[jt]sx$/.test(filename) && (options.jsx ?? false)
  const key = JSON.stringify([filename, async, jsx])
  if (compiled.get(key)?.source !== source) compiled.set(key, { source, code: withPrelude({ ...options, jsx }) })
  return { code: compiled.get(key)!.code }
}
