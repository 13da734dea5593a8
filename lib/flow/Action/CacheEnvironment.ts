/** What lets a sealed result be reused by another run, and how far. */
import * as Context from "effect/Context"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"

/** Everything about a composition that could change a sealed action's result. */
export const CacheEnvironment = Schema.Struct({
  layers: Schema.Array(Schema.String),
  capabilities: Schema.Record(Schema.String, Schema.Array(Schema.String))
})
export type CacheEnvironment = typeof CacheEnvironment.Type

/** Who may reuse a result: its own run, runs of the same flow, or any run. */
export const CacheScope = Schema.Literals(["run", "flow", "shared"])
export type CacheScope = typeof CacheScope.Type

/** How long and how widely a result is reused. By default, for ever and by any run. */
export const CachePolicy = Schema.Struct({
  ttlMs: Schema.optional(Schema.Finite.check(Schema.isGreaterThanOrEqualTo(0))),
  scope: Schema.optional(CacheScope)
})
export type CachePolicy = typeof CachePolicy.Type

/** The annotation that holds an action's `CachePolicy`. */
export const CachePolicyAnnotation = Context.Service<CachePolicy>("@smthrs/flow/Action/CachePolicy")

/** The policy among these annotations, if any. */
export const cachePolicyOf = (annotations: Context.Context<never>): CachePolicy | undefined =>
  Context.getOrUndefined(annotations, CachePolicyAnnotation)

/** A copy of the action with this policy. */
export const withCache = <A extends { annotate: (key: typeof CachePolicyAnnotation, value: CachePolicy) => A }>(
  action: A,
  policy: CachePolicy
): A => action.annotate(CachePolicyAnnotation, CachePolicy.make(policy))

/** The environment in use. Without one, no result leaves its run. */
export const CurrentCacheEnvironment = Context.Reference<CacheEnvironment | undefined>(
  "@smthrs/flow/Action/CurrentCacheEnvironment",
  { defaultValue: () => undefined }
)

/** Declares the composition's environment, which turns on reuse across runs. */
export const layerCacheEnvironment = (environment: CacheEnvironment): Layer.Layer<never> =>
  Layer.sync(CurrentCacheEnvironment, () => CacheEnvironment.make(environment))
