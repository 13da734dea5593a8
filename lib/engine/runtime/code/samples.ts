/** Payloads made up from a flow's schema, with which to see its plans when no run has given one. */
import * as Arbitrary from "effect/Arbitrary"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import { decodeJson, encodeJson } from "../../../flow/codec.ts"
import type * as Flow from "../../../flow/Flow/model.ts"
import type { GraphNode } from "../../../flow/Graph.ts"
import { attempt } from "../../../flow/interpreter/values.ts"
import { resolve } from "../../../plan/template.ts"

const options = { count: 24, size: 3, seed: 1 }

const isNumber = (value: unknown) => typeof value === "number" || /^(NaN|-?Infinity|-?\d{5,})$/.test(String(value))

/** A body may build a step for each unit of a number, so none is left large. */
const withNumbersUpTo = (most: number, json: unknown): unknown =>
  JSON.parse(JSON.stringify(json), (_, value: unknown) => {
    if (typeof value === "object" || !isNumber(value)) return value
    const small = Math.min(Math.abs(Number(value)) || 0, most)
    return typeof value === "string" && /\d/.test(value) ? String(small) : small
  })

/** Decoded payloads. There are none if the schema is one that nothing can be made up for. */
export const samplesOf = ({ payloadSchema: schema }: Flow.Any): Effect.Effect<ReadonlyArray<unknown>> =>
  Effect.suspend(() => Arbitrary.sampleEffect(Arbitrary.schema(schema), options)).pipe(
    Effect.flatMap(
      Effect.forEach((sample) =>
        encodeJson(schema, sample).pipe(
          Effect.flatMap((json) =>
            Effect.firstSuccessOf([3, 100, 10_000].map((most) => decodeJson(schema, withNumbersUpTo(most, json))))
          ),
          Effect.option
        )
      )
    ),
    Effect.map((samples) => samples.flatMap(Option.toArray)),
    Effect.catchCause(() => Effect.succeed([]))
  )

/** The payload that a call gives its flow, in a list of one, if it has no placeholder in it. */
export const constantPayloadOf = ({ input }: GraphNode, flow: Flow.Any) => {
  const payload =
    input?.references.length === 0 && attempt(() => flow.payloadSchema.make(resolve(input, () => undefined) as never))
  return payload && Exit.isSuccess(payload) ? [payload.value] : []
}
