/** Where an execution's id comes from. The derivations are part of the stored format. */
import * as Context from "effect/Context"
import * as SecureRandom from "effect/crypto/SecureRandom"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { canonicalJson, sha256 } from "../../plan/digest.ts"
import { encodeJson } from "../codec.ts"
import { ExecutionIdRequired } from "./errors.ts"
import type { Any } from "./model.ts"

/** Gives an id to an execution whose caller and declaration name none. */
export interface ExecutionIdSource {
  readonly mint: (flow: Any, payload: unknown) => Effect.Effect<string>
}

/** The id that `ensure` and a declared `idempotencyKey` give a key. */
export const keyedId = (tag: string, key: string): string => sha256(JSON.stringify([tag, key]))

// The platform's own is far quicker, but a page that is not served securely has none.
const randomId = Effect.sync((): string => crypto.randomUUID?.() ?? SecureRandom.uuidV4Unsafe())

/** The default source: a random UUID each time. */
export const fresh: ExecutionIdSource = { mint: () => randomId }

// The JSON codec would spell these as strings, and so hide that they have no canonical form.
const holdsNonFinite = (value: unknown): boolean =>
  typeof value === "number"
    ? !Number.isFinite(value)
    : typeof value === "object" && value !== null && Object.values(value).some(holdsNonFinite)

/** A source under which equal payloads of one flow are one execution. */
export const derived: ExecutionIdSource = {
  mint: (flow, payload) =>
    encodeJson(flow.payloadSchema, payload).pipe(
      Effect.filterOrFail(() => !holdsNonFinite(payload)),
      Effect.flatMap((json) => Effect.try(() => keyedId(flow._tag, sha256(canonicalJson(json))))),
      Effect.catchCause(() => Effect.die(new ExecutionIdRequired({ flowName: flow._tag })))
    )
}

/** The source in use. */
export const CurrentExecutionIds = Context.Reference<ExecutionIdSource>("@smthrs/flow/Flow/CurrentExecutionIds", {
  defaultValue: () => fresh
})

/** Installs a source of execution ids. */
export const layerExecutionIds = (source: ExecutionIdSource): Layer.Layer<never> =>
  Layer.succeed(CurrentExecutionIds, source)
