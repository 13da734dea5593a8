import { inspect } from "node:util"

const isFrame = /^\s+at .*:\d+:\d+\)?$/
const isOthers = /node_modules|\bnode:|[/\\](dist|lib)[/\\]host[/\\]/

/** The lines of a stack that are in the user's own code. */
export const ownFrames = (stack: string): Array<string> =>
  stack.split("\n").filter((line) => isFrame.test(line) && !isOthers.test(line))

/** Tagged errors often have no message, and say everything in their fields. */
const fieldsOf = (error: Error) =>
  inspect(Object.fromEntries(Object.entries(error).filter(([key]) => key !== "_tag" && key !== "cause")))

const describeOne = (error: unknown): string => {
  if (!(error instanceof Error)) return typeof error === "string" ? error : inspect(error)
  return [`${error.name}: ${error.message || fieldsOf(error)}`, ...ownFrames(error.stack ?? "")].join("\n")
}

/** An error and its causes, with only those stack frames that are the user's own. */
export const describeError = (error: unknown): string => {
  const chain = new Set([error])
  for (const link of chain) {
    if (link instanceof AggregateError) for (const member of link.errors) chain.add(member)
    if (link instanceof Error && link.cause !== undefined) chain.add(link.cause)
  }
  return [...chain].map(describeOne).join("\nCaused by ")
}
