import type { Draft } from "./draft.ts"
import { readDraft } from "./read.ts"
import { anyJson, type Shape } from "./shape.ts"

/** What has been entered, and on which tab. */
export interface Entered {
  readonly draft: Draft
  readonly asJson: boolean
}

/** JSON writes a field that is left out as null. The only real nulls are inside a picked value. */
const revive = (stored: Draft | null): Draft => {
  switch (stored?.kind) {
    case "object": {
      const extra = stored.extra.map(({ name, draft }) => ({ name, draft: revive(draft) }))
      return { ...stored, fields: stored.fields.map(revive), extra }
    }
    case "list":
      return { ...stored, items: stored.items.map(revive) }
    case "variant":
      return { ...stored, draft: revive(stored.draft) }
    default:
      return stored ?? undefined
  }
}

/** Reads an `Entered` back from its JSON, unless that is damaged or belongs to another form. */
export const parseEntered = (text: string, shape: Shape): Entered | undefined => {
  try {
    const { draft, asJson } = JSON.parse(text) as Entered
    const entered = { draft: revive(draft), asJson }
    readDraft(asJson ? anyJson : shape, entered.draft)
    return typeof asJson === "boolean" ? entered : undefined
  } catch {
    return undefined
  }
}
