import * as Schema from "effect/Schema"

/** A file that an action reads, with the digest of its content. */
export const FileInput = Schema.Struct({ path: Schema.NonEmptyString, digest: Schema.NonEmptyString })
export type FileInput = typeof FileInput.Type
