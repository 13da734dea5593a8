/** Turns a name from code, such as `orderId` or `place-hold`, into words. */
import { itemsAround, placeNamesIn } from "../../lib/plan/stepNames.ts"
import { loopAction } from "../../lib/plan/itemIds.ts"
import { type StepKind, stepKindOf } from "../../lib/plan/stepKind.ts"

export const humanize = (name: string): string => {
  const words = name
    .replace(/(\p{Ll}|\d)(\p{Lu})/gu, "$1 $2")
    .split(/[\s_-]+/)
    .filter((word) => word !== "")
    .map((word) =>
      /^(id|url|api)$/i.test(word) || /^\p{Lu}{2,}$/u.test(word) ? word.toUpperCase() : word.toLowerCase()
    )
    .join(" ")
  return words === "" ? JSON.stringify(name) : sentence(words)
}

export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)

export const count = (n: number, noun: string): string => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`

export const figure = (n: number): string => n.toLocaleString("en")

/** A count that stopped at its limit gets a plus. */
export const cappedCount = (found: { count: number; capped: boolean }, noun: string): string =>
  found.capped ? `${figure(found.count)}+ ${noun}s` : count(found.count, noun)

const builtInNames = new Map<StepKind, string>([
  ["question", "Ask a person"],
  ["timer", "Wait for a timer"],
  ["signal", "Wait for a signal"]
])

/** An action's tag in words, without its namespace. */
export const actionName = (tag: string): string =>
  tag === loopAction ? "For each item" : (builtInNames.get(stepKindOf(tag)) ?? humanize(tag.split("/").at(-1) || tag))

/** Puts the names of the steps and items that a node is in before its title, as in "Refund › Paid: Send money". */
export const withStepNames = (nodeId: string | undefined, title: string): string =>
  underStepNames(placeNamesIn(nodeId), title)

export const underStepNames = (stepNames: ReadonlyArray<string> | undefined, title: string): string => {
  const names = (stepNames ?? []).map(humanize)
  if (names.length === 0) return title
  return names.at(-1) === title ? names.join(" › ") : `${names.join(" › ")}: ${title}`
}

/** Begins a sentence about a loop, with the name of the step that it is in if it has one. */
export const theLoop = (nodeId: string): string => {
  const name = placeNamesIn(nodeId).at(-1)
  return name === undefined ? "The loop" : `The loop “${humanize(name)}”`
}

/** Words to put after something that happened at a node, as in " in item 7". Outside a loop there are none. */
export const inItem = (nodeId: string | undefined): string =>
  itemsAround(nodeId)
    .map(({ index }, depth) => `${depth === 0 ? " in" : " ›"} item ${index}`)
    .join("")
