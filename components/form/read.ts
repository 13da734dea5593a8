import { conform } from "../../lib/flow/human/conform.ts"
import type { Path, Problem as Unfit } from "../../lib/flow/human/problem.ts"
import type { Draft } from "./draft.ts"
import { type Parsed, parseJson, parseNumber } from "./exact.ts"
import { anyJson, type Json, type Shape } from "./shape.ts"

export type { Path }

export interface Problem extends Unfit {
  /** Something was entered here, and is not in the value that was read. */
  readonly unread?: boolean
}

export interface Reading {
  /** As much of the value as could be read. */
  readonly value: Json | undefined
  readonly problems: ReadonlyArray<Problem>
  /** The path of every field that is on screen. */
  readonly fields: ReadonlySet<string>
}

export const pathKey = (path: Path) => JSON.stringify(path.map(String))

const missing = (shape: Shape) => {
  if (shape.kind === "choice" || shape.kind === "union") return "Choose one."
  return shape.kind === "number" ? "Enter a number." : "This field is required."
}

/** The value that a draft stands for, and what keeps any part of it from being read. */
export const readDraft = (rootShape: Shape, rootDraft: Draft): Reading => {
  const problems: Array<Problem> = []
  const fields = new Set<string>()

  const read = (shape: Shape, draft: Draft, path: Path, required: boolean): Json | undefined => {
    fields.add(pathKey(path))
    const take = (parsed: Parsed<Json>) =>
      parsed.error === undefined
        ? parsed.value
        : void problems.push({ path, message: parsed.error, unread: draft !== undefined })
    if (draft === undefined) return required ? take({ error: missing(shape) }) : undefined
    if (draft.kind === "picked") return draft.value
    if (draft.kind === "json") return take(parseJson(draft.text))
    if (draft.kind === "typed") {
      const value = shape.kind === "number" ? take(parseNumber(draft.text)) : draft.text
      if (value === undefined) return undefined
      const rules =
        shape.kind === "number" && shape.integer ? { ...shape.bounds, type: "integer" as const } : shape.bounds
      for (const { message } of conform(value, rules ?? true)) problems.push({ path, message })
      return value
    }
    if (draft.kind === "variant" && shape.kind === "union") {
      return read(shape.variants[draft.index]!, draft.draft, path, true)
    }
    if (draft.kind === "list" && shape.kind === "list") {
      return draft.items.map((item, index) => read(shape.item(index), item, [...path, index], true) ?? null)
    }
    if (draft.kind !== "object" || shape.kind !== "object") throw new Error("The draft belongs to another schema")
    const entries = new Map<string, Json | undefined>()
    shape.properties.forEach(({ name, ...property }, index) => {
      entries.set(name, read(property.shape(), draft.fields[index], [...path, name], property.required))
    })
    for (const { name, draft: entry } of draft.extra) {
      if (entries.has(name)) take({ error: `The name ${JSON.stringify(name)} is used twice.` })
      else entries.set(name, read(shape.extra?.() ?? anyJson, entry, [...path, name], true))
    }
    return Object.fromEntries([...entries].filter((entry): entry is [string, Json] => entry[1] !== undefined))
  }

  return { value: read(rootShape, rootDraft, [], true), problems, fields }
}

/** One message a field. A problem inside a value that has no field of its own goes to the nearest one around it. */
export const placeProblems = (problems: ReadonlyArray<Problem>, fields: ReadonlySet<string>) => {
  const placed = new Map<string, string>()
  for (const { path, message } of problems) {
    let depth = path.length
    while (depth > 0 && !fields.has(pathKey(path.slice(0, depth)))) depth--
    const key = pathKey(path.slice(0, depth))
    if (!placed.has(key)) placed.set(key, depth < path.length ? `${path.slice(depth).join(".")}: ${message}` : message)
  }
  return placed
}
