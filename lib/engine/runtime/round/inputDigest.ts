/** Works out what a call would record of its input, without making the call. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { InputIdentity } from "../../../flow/Action/declared.ts"
import { construct, encodeJson } from "../../../flow/codec.ts"
import { calleeOf } from "../../../flow/graph/calls.ts"
import type { GraphNode } from "../../../flow/graph/model.ts"
import { digestJson } from "../../../plan/digest.ts"

/** `node` is a step or a child. It fails for an input that does not fit. */
export const inputDigestOf = Effect.fnUntraced(function* ({ ast }: GraphNode, input: unknown) {
  const { payloadSchema, annotations } = calleeOf(ast)!
  const json = yield* encodeJson(payloadSchema, yield* construct(payloadSchema, input))
  return digestJson(ast._tag === "ActionCall" ? Context.get(annotations, InputIdentity)(json) : json)
})
