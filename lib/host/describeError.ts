import { inspect } from "node:util"

const frameOfOthers = /\n\s+at .*(?:node_modules|\bnode:|<anonymous>\)|[/\\](?:dist|lib)[/\\]host[/\\]).*?( \{|,)?$/gm

/** An error with its fields and causes, and only those stack frames that are the user's own. */
export const describeError = (error: unknown): string =>
  typeof error === "string" ? error : inspect(error, { customInspect: false, depth: 4 }).replace(frameOfOthers, "$1")
