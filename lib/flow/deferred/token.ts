/** A deferred's address. It is not a credential: whoever exposes a completion must authorise the caller. */
import type * as Brand from "effect/Brand"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Base64Url from "effect/encoding/Base64Url"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type * as Flow from "../Flow/model.ts"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import { FlowRuntime } from "../FlowRuntime/port.ts"
import type { Any } from "./model.ts"

/** The brand of a `Token`. */
export const TokenTypeId = "@smthrs/flow/DurableDeferred/Token"
export type TokenTypeId = typeof TokenTypeId

/** The address of one deferred of one execution. */
export type Token = Brand.Branded<string, TokenTypeId>
/** The schema of a `Token`. */
export const Token: Schema.brand<Schema.String, TokenTypeId> = Schema.String.pipe(Schema.brand(TokenTypeId))

/** A token that does not parse, or that names another deferred than the one it was given with. */
export class TokenInvalid extends Schema.TaggedError<TokenInvalid>()("@smthrs/flow/DurableDeferred/TokenInvalid", {
  code: Schema.Literals(["malformed_token", "deferred_mismatch", "run_retried"]).pipe(
    Schema.withConstructorDefault(Effect.succeed("malformed_token" as const))
  ),
  message: Schema.String,
  /** With `run_retried`, the token of the same deferred in the retry. */
  retryToken: Schema.optionalKey(Token)
}) {}

const encode = (...parts: [flowName: string, executionId: string, deferredName: string]) =>
  Base64Url.encode(JSON.stringify(parts)) as Token

const isParts = (value: unknown): value is Parameters<typeof encode> =>
  Array.isArray(value) && value.length === 3 && value.every((part) => typeof part === "string")

/** A schema would take longer to compile, at the first signal, than the whole signal takes. */
const decode = (token: string): unknown =>
  Result.getOrUndefined(Result.flatMap(Base64Url.decodeString(token), (text) => Result.try(() => JSON.parse(text))))

/** What a token says. */
export class TokenParsed extends Schema.Class<TokenParsed>("@smthrs/flow/DurableDeferred/TokenParsed")({
  flowName: Schema.String,
  executionId: Schema.String,
  deferredName: Schema.String
}) {
  get asToken(): Token {
    return encode(this.flowName, this.executionId, this.deferredName)
  }

  static parse(token: string): Effect.Effect<TokenParsed, TokenInvalid> {
    const parts = decode(token)
    if (!isParts(parts)) return Effect.fail(new TokenInvalid({ message: "The token is not the address of a deferred" }))
    const [flowName, executionId, deferredName] = parts
    return Effect.succeed(new TokenParsed({ flowName, executionId, deferredName }, { disableChecks: true }))
  }
}

/** The token of a deferred in the execution with this id. */
export const tokenFromExecutionId = (
  self: Any,
  options: { readonly flow: Pick<Flow.Any, "_tag">; readonly executionId: string }
): Token => encode(options.flow._tag, options.executionId, self.name)

/** The token of a deferred in the running execution. */
export const token = (self: Any): Effect.Effect<Token, never, FlowInstance> =>
  Effect.contextWith((services: Context.Context<FlowInstance>) => {
    const noted = Context.getOrUndefined(services, FlowRuntime)?.noteToken?.(self.name) ?? Effect.void
    return Effect.as(noted, tokenFromExecutionId(self, Context.get(services, FlowInstance)))
  })

/** The token of a deferred in this payload's execution. It is stable only if the flow's ids come from its payload. */
export const tokenFromPayload = <F extends Flow.Any>(
  self: Any,
  options: { readonly flow: F; readonly payload: Flow.PayloadSchema<F>["~type.make.in"] }
): Effect.Effect<Token, never, Flow.PayloadSchema<F>["EncodingServices"]> =>
  Effect.map(options.flow.executionId(options.payload), (executionId) =>
    tokenFromExecutionId(self, { flow: options.flow, executionId })
  )
