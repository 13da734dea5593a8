/** What a person is shown of a question. Unlike its kind and its options, this may change while the question is open. */
import type * as Schema from "effect/Schema"
import { digestJson } from "../../plan/digest.ts"

export interface Wording {
  readonly prompt: string
  /** For a prompt that is a `Node.text`: its Markdown and the plain values in it, in turn. Together they spell it. */
  readonly promptParts?: ReadonlyArray<string> | undefined
  readonly context?: Schema.Json | undefined
}

/** Names a wording. An answer quotes it to say which one its giver read. */
export const revisionOf = ({ prompt, context }: Wording): string => digestJson({ prompt, context }).slice(0, 32)
