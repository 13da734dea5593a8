/** The key under which a sealed step's result is cached. */
import * as Schema from "effect/Schema"
import { cachePolicyOf } from "../../flow/Action/CacheEnvironment.ts"
import { idempotencyText } from "../../flow/Action/keys.ts"
import { digestJson } from "../../plan/digest.ts"
import type { Dispatch } from "../runtime/step/identify.ts"
import { getOrCreate } from "../values/maps.ts"
import type { Tree } from "../workspace/tree.ts"

const digests = new WeakMap<object, string>()

const digestOf = (schema: Schema.Constraint) =>
  getOrCreate(digests, schema.ast, () => digestJson(Schema.toJsonSchemaDocument(schema as Schema.Top)))

const reachOf = ({ round, action }: Dispatch) => {
  const scope = cachePolicyOf(action.annotations)?.scope ?? "shared"
  return [scope, { run: round.address.runId, flow: round.history.opening.flow, shared: null }[scope]]
}

/** A string key is combined with the action's name and schemas. An object key stands alone. */
export const cacheKey = (dispatch: Dispatch, environments: ReadonlyArray<string>, reads: Tree): string => {
  const { name, idempotencyKey, input, successSchema, errorSchema, ...action } = dispatch.action
  const isNamespaced = typeof idempotencyKey === "string"
  return digestJson({
    key: idempotencyText(idempotencyKey),
    name: isNamespaced ? name : null,
    schemas: isNamespaced ? [input?.schema, successSchema, errorSchema].map((one) => one && digestOf(one)) : null,
    input: input?.determinesKey ? null : (dispatch.inputDigest ?? null),
    version: action.implementationVersion ?? null,
    nondeterministic: action.nondeterministic === true,
    boundary: action.fileBoundary ?? null,
    reads: [...reads],
    environments,
    reach: reachOf(dispatch)
  })
}
