/** Sends the API's requests, and turns each way that one can fail into an `ApiError`. */
import * as Effect from "effect/Effect"
import * as HttpApiClient from "effect/http-api/HttpApiClient"
import * as FetchHttpClient from "effect/http/FetchHttpClient"
import * as HttpClient from "effect/http/HttpClient"
import * as HttpClientError from "effect/http/HttpClientError"
import * as HttpClientRequest from "effect/http/HttpClientRequest"
import type * as HttpClientResponse from "effect/http/HttpClientResponse"
import * as Schema from "effect/Schema"
import { Api, eventsPath, Problem } from "../definition/index.ts"
import { ApiError } from "./errors.ts"

/** Where the server is and how to reach it. A page that Signalbox serves needs none of these. */
export interface ClientOptions {
  /** The server's address, such as `http://127.0.0.1:3000`, with the path at which an app has mounted it, if any. */
  readonly baseUrl?: string | undefined
  /** A bearer token. */
  readonly token?: string | undefined
  /** Sends each request, in place of the global `fetch`. */
  readonly fetch?: typeof fetch | undefined
}

const refusalOf = (response: HttpClientResponse.HttpClientResponse) =>
  response.json.pipe(
    Effect.flatMap(Schema.decodeUnknownEffect(Problem)),
    Effect.orElseSucceed(() => ({ code: "bad_reply", message: `The server replied with status ${response.status}.` })),
    Effect.flatMap((problem) => Effect.fail(new ApiError(response.status, problem)))
  )

/** `fetch` reports a body that was cut short as a TypeError, as it does a refused connection. */
const isLost = ({ reason }: HttpClientError.HttpClientError) =>
  reason._tag === "TransportError" || (reason._tag === "DecodeError" && reason.cause instanceof TypeError)

/** Effect throws on an id that would name another path. */
const isBadId = (defect: unknown) => defect instanceof Error && defect.message.startsWith("Invalid path parameter")

/** The caller's mistake, found before anything was sent. */
const unsendable = (message: string, cause?: unknown) =>
  new ApiError(400, { code: "invalid_request", message }, { cause })

const checkOptions = ({ baseUrl = "", token = "" }: ClientOptions) => {
  const page = (globalThis as { readonly location?: { readonly href: string } }).location?.href
  if (!URL.canParse(baseUrl, page) || !/^https?:$/.test(new URL(baseUrl, page).protocol)) {
    throw unsendable("baseUrl must be the server's address, such as http://127.0.0.1:3000.")
  }
  if (/[^ -~]/.test(token.trim())) throw unsendable("The token has a line break or a character outside ASCII.")
}

const asApiError = (cause: Error): ApiError => {
  if (cause instanceof ApiError) return cause
  return HttpClientError.isHttpClientError(cause) && isLost(cause)
    ? new ApiError(0, { code: "unreachable", message: "The server cannot be reached." }, { cause })
    : new ApiError(0, { code: "schema_mismatch", message: cause.message }, { cause })
}

/** The client for Effect programs, with one method a route. A refusal fails with `ApiError`. */
export const makeEffectClient = ({ baseUrl, token }: Omit<ClientOptions, "fetch"> = {}): Effect.Effect<
  HttpApiClient.ForApi<typeof Api, ApiError>,
  never,
  HttpClient.HttpClient
> =>
  Effect.flatMap(HttpClient.HttpClient, (http) =>
    HttpApiClient.makeWith(Api, {
      baseUrl,
      httpClient: http.pipe(
        HttpClient.mapRequest((request) => (token ? HttpClientRequest.bearerToken(request, token) : request)),
        HttpClient.transformResponse(
          Effect.flatMap((response) => (response.status < 400 ? Effect.succeed(response) : refusalOf(response)))
        )
      )
    })
  )

export interface Transport {
  readonly api: Effect.Success<ReturnType<typeof makeEffectClient>>
  /** Rejects with an `ApiError`, or with the reason of `signal`. */
  readonly call: <A>(request: Effect.Effect<A, Error | Problem>, signal?: AbortSignal) => Promise<A>
  readonly openEvents: (signal: AbortSignal) => Promise<Response>
  /** Whether anything has ever answered at this address. */
  readonly hasReached: () => boolean
}

export const makeTransport = (options: ClientOptions): Transport => {
  let hasReached = false
  const send: typeof fetch = async (input, init) => {
    const response = await (options.fetch ?? fetch)(input, init)
    hasReached = true
    return response
  }

  return {
    api: Effect.runSync(Effect.provide(makeEffectClient(options), FetchHttpClient.layer)),
    call: async (request, signal) => {
      signal?.throwIfAborted()
      checkOptions(options)
      let hasLeft = false
      const sent = request.pipe(
        Effect.mapError((error) =>
          hasLeft ? asApiError(error as Error) : unsendable(`The request does not fit the API: ${error.message}`, error)
        ),
        Effect.catchDefect((defect) =>
          isBadId(defect) ? Effect.fail(unsendable(`An id cannot be empty, "." or "..".`, defect)) : Effect.die(defect)
        ),
        Effect.provideService(FetchHttpClient.Fetch, (input, init) => {
          hasLeft = true
          return send(input, init)
        })
      )
      return Effect.runPromise(sent, { signal }).catch((error: unknown) => {
        throw signal?.aborted ? signal.reason : error
      })
    },
    openEvents: (signal) =>
      send(`${options.baseUrl?.replace(/\/$/, "") ?? ""}${eventsPath}`, {
        signal,
        headers: options.token ? { authorization: `Bearer ${options.token}` } : {}
      }),
    hasReached: () => hasReached
  }
}
