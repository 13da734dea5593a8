/** How a dispatch gets its key, and how it reports back to the node that drove it. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { uncanonical } from "../../plan/digest.ts"
import { keyOf, scopeOf } from "./keys.ts"

/** The address of the graph node that drives the running dispatch. */
export class DispatchSite extends Context.Service<DispatchSite, string>()("@smthrs/flow/Action/DispatchSite") {}

/** What one dispatch tells its node: whether its body ran, under which key, and as which attempt. */
export interface DispatchOutcome {
  readonly outcome: "executed" | "replayed"
  readonly stepKeyDigest?: string | undefined
  readonly attempt?: number | undefined
  /** When its result came about, and its rank within that millisecond. Joins order their members by it. */
  readonly happened?: readonly [at: number, rank: number] | undefined
}

/** Where the dispatches of one node report. There is none outside an interpreted graph. */
export class DispatchReport extends Context.Service<
  DispatchReport,
  { readonly dispatched: (dispatch: DispatchOutcome) => Effect.Effect<void> }
>()("@smthrs/flow/Action/DispatchReport") {}

/** Reports a dispatch to the node that drove it, if one did. */
export const reportDispatch = (dispatch: DispatchOutcome): Effect.Effect<void> =>
  Effect.contextWith(
    (context: Context.Context<never>) =>
      Context.getOrUndefined(context, DispatchReport)?.dispatched(dispatch) ?? Effect.void
  )

/** What an allocation scope is derived from. Each scope counts its own ordinals. */
export interface AllocationIdentity {
  readonly kind: "action" | "internal"
  readonly name: string
  readonly idempotency?: string | Schema.JsonObject | undefined
  readonly site?: string | undefined
}

/** What an invocation key is derived from. */
export interface InvocationInput {
  readonly runId: string
  readonly parentScope?: string | undefined
  readonly ordinal: number
  readonly tier: "unsealed" | "compensable" | "irreversible"
}

/** A step key as it is stored: a SHA-256 in hex. */
export type StoredKey = string

const checkIdentity = Schema.decodeUnknownEffect(
  Schema.Struct({
    kind: Schema.Literals(["action", "internal"]),
    name: Schema.String,
    idempotency: Schema.optional(
      Schema.Union([Schema.String, Schema.ObjectKeyword.check(Schema.makeFilter((key) => uncanonical(key)?.reason))])
    ),
    site: Schema.optional(Schema.String)
  })
)

const checkInvocation = Schema.decodeUnknownEffect(
  Schema.Struct({
    runId: Schema.NonEmptyString,
    parentScope: Schema.optional(Schema.String),
    ordinal: Schema.Natural,
    tier: Schema.Literals(["unsealed", "compensable", "irreversible"])
  })
)

/** The allocation scope of a durable operation. */
export const allocationScope = (identity: AllocationIdentity): Effect.Effect<string, Schema.SchemaError> =>
  Effect.map(checkIdentity(identity), () => scopeOf(identity))

/** The key of one invocation inside one execution. */
export const invocationKey = (input: InvocationInput): Effect.Effect<StoredKey, Schema.SchemaError> =>
  Effect.map(checkInvocation(input), keyOf)
