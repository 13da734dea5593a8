/** Converts exits to and from the text that is stored for them. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Schema from "effect/Schema"
import { failureSchemaOf } from "../../flow/builtInErrors.ts"
import { decodeJson, decodeOutcome, encodeOutcome, type OutcomeSchemas } from "../../flow/codec.ts"
import { secretPaths } from "../../flow/secrets.ts"
import type { Json, Masks, StoredExit, StoredReason } from "../../store/entries.ts"
import { parseExit } from "../../store/records.ts"
import { reviveDefect, storeDefect } from "./defects.ts"
import { exactJson } from "./limits.ts"

export interface Written {
  readonly ok: boolean
  readonly text: string
  readonly masks: Masks | undefined
}

export const masksOf = (schema: Schema.Constraint, json: unknown, prefix: Masks[number] = []): Masks | undefined => {
  const paths = secretPaths(schema as Schema.Top, json)
  return paths.length === 0 ? undefined : paths.map((path) => [...prefix, ...path])
}

const storeReason = (reason: Cause.Reason<unknown>): StoredReason =>
  Cause.isFailReason(reason)
    ? { _tag: "Fail", error: reason.error as Json }
    : Cause.isDieReason(reason)
      ? { _tag: "Die", defect: storeDefect(reason.defect) }
      : { _tag: "Interrupt" }

const failureText = (cause: ReadonlyArray<StoredReason>) =>
  JSON.stringify({ _tag: "Failure", cause } satisfies StoredExit)

export const writeDefect = (defect: unknown): Written => ({
  ok: false,
  text: failureText([{ _tag: "Die", defect: storeDefect(defect) }]),
  masks: undefined
})

/** `error` is in JSON form already. */
export const writeBuiltInError = (error: Json): Written => ({
  ok: false,
  text: failureText([{ _tag: "Fail", error }]),
  masks: undefined
})

export const interrupted: Written = { ok: false, text: failureText([{ _tag: "Interrupt" }]), masks: undefined }

export const successText = (subject: string, json: unknown): string =>
  `{"_tag":"Success","value":${exactJson(subject, json)}}`

/** `exit` is in JSON form already. Throws if it is too large. */
export const writeEncoded = (exit: Exit.Exit<unknown, unknown>, schemas: OutcomeSchemas, subject: string): Written => {
  if (Exit.isSuccess(exit)) {
    const text = successText(`The result of ${subject}`, exit.value ?? null)
    return { ok: true, text, masks: masksOf(schemas.successSchema, exit.value, ["value"]) }
  }
  const cause = exit.cause.reasons.map(storeReason)
  const masks = cause.flatMap((reason, position) =>
    reason._tag === "Fail"
      ? (masksOf(failureSchemaOf(schemas.errorSchema, reason.error), reason.error, ["cause", position, "error"]) ?? [])
      : []
  )
  const text = exactJson(`The failure of ${subject}`, { _tag: "Failure", cause } satisfies StoredExit)
  return { ok: false, text, masks: masks.length > 0 ? masks : undefined }
}

/** Dies if the exit does not fit its schemas or is too large. */
export const writeExit = (
  exit: Exit.Exit<unknown, unknown>,
  schemas: OutcomeSchemas,
  subject: string
): Effect.Effect<Written> =>
  Effect.flatMap(Effect.exit(encodeOutcome(exit, schemas, subject)), (encoded) =>
    Exit.isFailure(encoded) && Cause.hasDies(encoded.cause) && !Exit.hasDies(exit)
      ? Effect.die(Cause.squash(encoded.cause))
      : Effect.sync(() => writeEncoded(encoded, schemas, subject))
  )

const reviveReason = (reason: StoredReason): Cause.Reason<Json> =>
  reason._tag === "Fail"
    ? Cause.makeFailReason(reason.error)
    : reason._tag === "Die"
      ? Cause.makeDieReason(reviveDefect(reason.defect))
      : Cause.makeInterruptReason()

/** Decodes at once where it can, which saves the hot path a turn of the fiber. Throws if the text is not JSON. */
export const readExitEager = (
  text: string,
  schemas: OutcomeSchemas,
  onUnfit: (error: Schema.SchemaError) => Effect.Effect<never> = Effect.die
): Effect.Effect<Exit.Exit<unknown, unknown>> => {
  const stored = parseExit(text)
  if (stored._tag === "Success") {
    return Effect.exit(Effect.catchEager(decodeJson(schemas.successSchema, stored.value), onUnfit))
  }
  const failure = Exit.failCause(Cause.fromReasons(stored.cause.map(reviveReason)))
  return Effect.map(Effect.exit(decodeOutcome(failure, schemas, onUnfit)), noteRecorded)
}

export const readExit: typeof readExitEager = (text, schemas, onUnfit) =>
  Effect.suspend(() => readExitEager(text, schemas, onUnfit))

const recorded = new WeakSet<object>()

const noteRecorded = (exit: Exit.Exit<unknown, unknown>) => {
  const error = Exit.isFailure(exit) ? Cause.squash(exit.cause) : undefined
  if (error instanceof Error) recorded.add(error)
  return exit
}

/** Whether an error is one that a step or a child has on record, and so says nothing about the code loaded now. */
export const isRecorded = (error: object): boolean => recorded.has(error)
