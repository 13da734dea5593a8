/** The typed HTTP client. It runs in Node and in a browser. */
import * as Effect from "effect/Effect"
import * as HttpApiClient from "effect/http-api/HttpApiClient"
import * as FetchHttpClient from "effect/http/FetchHttpClient"
import * as HttpClient from "effect/http/HttpClient"
import * as HttpClientError from "effect/http/HttpClientError"
import * as HttpClientRequest from "effect/http/HttpClientRequest"
import type * as HttpClientResponse from "effect/http/HttpClientResponse"
import * as Schema from "effect/Schema"
import { Api, type CompactPlan, expandGraph, Problem } from "./definition/index.ts"
import type { BulkRequest, BulkResultQuery, Credentials, Decision, HistoryQuery, Json } from "./definition/index.ts"
import type {
  BulkPreviewRequest,
  OverviewWindow,
  PlanRequest,
  RunFilter,
  RunQuery,
  StartRun
} from "./definition/index.ts"
import type { AuditQuery, NewPerson, NewToken, Role, TaskQuery, TimelineQuery } from "./definition/index.ts"
import type { Adopt, AdoptionChoices, AdoptMany, AlikeQuery, RetryPoint, RetryRequest } from "./definition/index.ts"

export * from "./definition/index.ts"

/** What a call rejects with. `status` is 0 when there was no usable reply. */
export class ApiError extends Error {
  override readonly name = "ApiError"
  readonly status: number
  readonly code: string

  constructor(status: number, problem: Problem, options?: ErrorOptions) {
    super(problem.message, options)
    this.status = status
    this.code = problem.code
  }
}

/** Where the server is and how to reach it. A page that Signalbox serves needs none of these. */
export interface ClientOptions {
  /** The server's origin, such as `http://127.0.0.1:3000`. */
  readonly baseUrl?: string | undefined
  /** A bearer token. */
  readonly token?: string | undefined
  readonly fetch?: typeof fetch | undefined
}

const refusalOf = (response: HttpClientResponse.HttpClientResponse) =>
  response.json.pipe(
    Effect.flatMap(Schema.decodeUnknownEffect(Problem)),
    Effect.orElseSucceed(() => ({ code: "bad_reply", message: `The server replied with status ${response.status}.` })),
    Effect.flatMap((problem) => Effect.fail(new ApiError(response.status, problem)))
  )

const asApiError = (cause: Error): ApiError => {
  if (cause instanceof ApiError) return cause
  return HttpClientError.isHttpClientError(cause) && cause.reason._tag === "TransportError"
    ? new ApiError(0, { code: "unreachable", message: "The server cannot be reached." }, { cause })
    : new ApiError(0, { code: "schema_mismatch", message: cause.message }, { cause })
}

/** The client for Effect programs, with one method a route. A refusal fails with `ApiError`. */
export const makeEffectClient = ({ baseUrl, token }: Omit<ClientOptions, "fetch"> = {}) =>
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

const given = <Fields extends object>(fields: Fields) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields

const about = (id: string, reason: string | undefined) => ({ params: { id }, payload: given({ reason }) })

/** Makes a client whose methods return promises, and reject with `ApiError`. */
export const makeClient = (options: ClientOptions = {}) => {
  const api = Effect.runSync(Effect.provide(makeEffectClient(options), FetchHttpClient.layer))
  const send: typeof fetch = (input, init) => (options.fetch ?? fetch)(input, init)
  const call = <A>(request: Effect.Effect<A, Error | Problem>, signal?: AbortSignal): Promise<A> =>
    request.pipe(
      Effect.mapError((error) => asApiError(error as Error)),
      Effect.provideService(FetchHttpClient.Fetch, send),
      (effect) => Effect.runPromise(effect, { signal })
    )

  let lastPlan: CompactPlan | undefined
  const loadGraph = async (id: string, query: { round?: number } = {}, signal?: AbortSignal) => {
    const known = lastPlan
    const asked = given({ ...query, have: known?.digest })
    const graph = await call(api.runs.compactGraph({ params: { id }, query: asked }), signal)
    lastPlan = graph.plan ?? known!
    return expandGraph(graph, lastPlan)
  }

  return {
    health: (signal?: AbortSignal) => call(api.system.health(), signal),
    /** Whether the server reloads its flows, and how the last save went. */
    getDevStatus: (signal?: AbortSignal) => call(api.system.dev(), signal),
    me: (signal?: AbortSignal) => call(api.account.me(), signal),
    signIn: (payload: Credentials) => call(api.account.signIn({ payload })),
    /** Gives the first admin an email and password. */
    setPassword: (payload: Credentials) => call(api.account.setPassword({ payload })),
    /** Ends the caller's other sessions too. */
    changePassword: (current: string, password: string) =>
      call(api.account.changePassword({ payload: { current, password } })),
    signInOptions: (signal?: AbortSignal) => call(api.account.options(), signal),
    /** Says whom the link is for, and changes nothing. */
    getInvitation: (token: string, signal?: AbortSignal) => call(api.account.invitation({ query: { token } }), signal),
    /** Sets the person's password, uses up the link and signs them in. */
    acceptInvitation: (token: string, password: string) =>
      call(api.account.acceptInvitation({ payload: { token, password } })),
    signOut: () => call(api.account.signOut()),

    listFlows: (signal?: AbortSignal) => call(api.flows.list(), signal),
    /** Builds the plan that this payload would have. Nothing is dispatched or written. */
    previewPlan: (name: string, request: PlanRequest, signal?: AbortSignal) =>
      call(api.flows.plan({ params: { name }, payload: given(request) }), signal),

    getOverview: (window?: OverviewWindow, signal?: AbortSignal) =>
      call(api.overview.get({ query: given({ window }) }), signal),

    startRun: (request: StartRun) => call(api.runs.start({ payload: given(request) })),
    listRuns: (query: RunQuery = {}, signal?: AbortSignal) => call(api.runs.list({ query: given(query) }), signal),
    countRuns: (filter: RunFilter = {}, signal?: AbortSignal) =>
      call(api.lists.count({ query: given(filter) }), signal),
    getRun: (id: string, signal?: AbortSignal) => call(api.runs.get({ params: { id }, query: {} }), signal),
    /** The run without its large values. If it says `abridged`, `getRunValues` gives them. */
    getRunBrief: (id: string, signal?: AbortSignal) =>
      call(api.runs.get({ params: { id }, query: { brief: true } }), signal),
    getRunValues: (id: string, signal?: AbortSignal) => call(api.runs.values({ params: { id } }), signal),
    poll: (id: string, query: { brief?: boolean } = {}, signal?: AbortSignal) =>
      call(api.runs.poll({ params: { id }, query: given(query) }), signal),
    getHistory: (id: string, query: HistoryQuery = {}, signal?: AbortSignal) =>
      call(api.runs.history({ params: { id }, query: given(query) }), signal),
    getTimeline: (id: string, query: TimelineQuery = {}, signal?: AbortSignal) =>
      call(api.runs.timeline({ params: { id }, query: given(query) }), signal),
    /** What `getGraph` gives, at a fraction of the cost. While the plan stays the same, only states are sent. */
    loadGraph,
    getGraph: (id: string, query: { round?: number } = {}, signal?: AbortSignal) =>
      call(api.runs.graph({ params: { id }, query: given(query) }), signal),
    getNode: (id: string, query: { node: string; round?: number; brief?: boolean }, signal?: AbortSignal) =>
      call(api.runs.node({ params: { id }, query: given(query) }), signal),
    /** With the `state` of a preview, this and the commands like it are refused once that preview no longer holds. */
    resume: (id: string, reason?: string, state?: string) =>
      call(api.runs.resume({ params: { id }, payload: given({ reason, state }) })),
    /** What a resume would do. No preview dispatches or writes anything. */
    previewResume: (id: string, signal?: AbortSignal) => call(api.recovery.previewResume({ params: { id } }), signal),
    /** What `retryNow` or `wakeNow` would do. */
    previewWait: (id: string, waitId: string, signal?: AbortSignal) =>
      call(api.recovery.previewWait({ params: { id, waitId } }), signal),
    /** Ends the backoff of a failed step. */
    retryNow: (id: string, waitId: string, reason?: string, state?: string) =>
      call(api.recovery.retryNow({ params: { id, waitId }, payload: given({ reason, state }) })),
    /** Ends a timer. */
    wakeNow: (id: string, waitId: string, reason?: string, state?: string) =>
      call(api.recovery.wakeNow({ params: { id, waitId }, payload: given({ reason, state }) })),
    /** What to look up, and what to enter, before `decide`. */
    previewDecision: (id: string, key: string, signal?: AbortSignal) =>
      call(api.recovery.previewDecision({ params: { id, key } }), signal),
    /** One page of what a bulk resume would do. */
    previewBulkResume: ({ filter, ...request }: BulkPreviewRequest, signal?: AbortSignal) =>
      call(api.recovery.previewBulkResume({ payload: given({ ...request, filter: filter && given(filter) }) }), signal),
    /** Cancels the run. */
    interrupt: (id: string, reason?: string) =>
      call(api.runs.interrupt({ params: { id }, payload: given({ reason }) })),
    quarantine: (id: string, reason: string) => call(api.runs.quarantine({ params: { id }, payload: { reason } })),
    signal: (id: string, name: string, value: Json, reason?: string) =>
      call(api.runs.signal({ params: { id }, payload: given({ name, value, reason }) })),
    /** Settles the step with this key, whose outcome is unknown. */
    decide: (id: string, key: string, decision: Decision) =>
      call(api.runs.decide({ params: { id, key }, payload: given(decision) })),

    /** How the run would move to the plan that the loaded code gives it. Nothing is dispatched or written. */
    previewAdoption: (id: string, choices: AdoptionChoices = {}, signal?: AbortSignal) =>
      call(api.adoption.previewChoices({ params: { id }, payload: { choices } }), signal),
    /** One page of the parked runs with the same difference, this one among them. */
    listAlike: (id: string, query: AlikeQuery, signal?: AbortSignal) =>
      call(api.adoption.alike({ params: { id }, payload: given(query) }), signal),
    adopt: (id: string, request: Adopt) => call(api.adoption.adopt({ params: { id }, payload: given(request) })),
    adoptMany: (request: AdoptMany) => call(api.adoption.adoptMany({ payload: given(request) })),

    /** What a retry of an ended run from this node would keep and repeat. Nothing is dispatched or written. */
    previewRetry: (id: string, point: RetryPoint, signal?: AbortSignal) =>
      call(api.retry.preview({ params: { id }, query: given(point) }), signal),
    /** Starts that retry, and gives the new run's id. */
    retry: (id: string, request: RetryRequest) => call(api.retry.start({ params: { id }, payload: given(request) })),

    /** Begins to resume, cancel or quarantine many runs. Follow it with `getBulk`. */
    startBulk: ({ filter, ...request }: BulkRequest) =>
      call(api.bulk.start({ payload: given({ ...request, filter: filter && given(filter) }) })),
    getBulk: (id: string, signal?: AbortSignal) => call(api.bulk.get({ params: { id } }), signal),
    listBulkResults: (id: string, query: BulkResultQuery = {}, signal?: AbortSignal) =>
      call(api.bulk.results({ params: { id }, query: given(query) }), signal),
    stopBulk: (id: string) => call(api.bulk.stop({ params: { id } })),

    listViews: (signal?: AbortSignal) => call(api.lists.views(), signal),
    /** Saves a view for the caller, in place of any with the same name. */
    saveView: (name: string, query: string) => call(api.lists.saveView({ payload: { name, query } })),
    deleteView: (id: string) => call(api.lists.deleteView({ params: { id } })),

    listTasks: (query: TaskQuery = {}, signal?: AbortSignal) => call(api.tasks.list({ query: given(query) }), signal),
    getTask: (id: string, signal?: AbortSignal) => call(api.tasks.get({ params: { id } }), signal),
    countTasks: (signal?: AbortSignal) => call(api.tasks.count(), signal),
    /** The caller's most pressing task other than this one, and how many such there are. */
    nextTask: (id: string, signal?: AbortSignal) => call(api.tasks.next({ params: { id } }), signal),
    /** What this answer would lead to. Nothing is dispatched or written. */
    forecast: (id: string, value: Json, signal?: AbortSignal) =>
      call(api.tasks.forecast({ params: { id }, payload: { value } }), signal),
    answer: (id: string, value: Json, comment?: string) =>
      call(api.tasks.answer({ params: { id }, payload: given({ value, comment }) })),
    /** With no assignees, the task goes to any operator. */
    reassign: (id: string, assignees: ReadonlyArray<string>, reason?: string) =>
      call(api.tasks.reassign({ params: { id }, payload: given({ assignees, reason }) })),
    /** The people and groups that a task can be given to. */
    listAssignees: (signal?: AbortSignal) => call(api.tasks.assignees(), signal),

    listPeople: (signal?: AbortSignal) => call(api.people.list(), signal),
    invite: (person: NewPerson) => call(api.people.invite({ payload: given(person) })),
    /** A new link with which the person sets a password. It voids their last. */
    renewLink: (id: string, reason?: string) => call(api.people.renewLink(about(id, reason))),
    setRole: (id: string, role: Role, reason?: string) =>
      call(api.people.setRole({ params: { id }, payload: given({ role, reason }) })),
    removePerson: (id: string, reason?: string) => call(api.people.remove(about(id, reason))),
    listGroups: (signal?: AbortSignal) => call(api.people.groups(), signal),
    /** `members` are email addresses. */
    createGroup: (name: string, members: ReadonlyArray<string> = [], reason?: string) =>
      call(api.people.createGroup({ payload: given({ name, members, reason }) })),
    changeMembers: (
      id: string,
      change: { add?: ReadonlyArray<string>; remove?: ReadonlyArray<string>; reason?: string }
    ) => call(api.people.changeMembers({ params: { id }, payload: given(change) })),
    removeGroup: (id: string, reason?: string) => call(api.people.removeGroup(about(id, reason))),
    listTokens: (signal?: AbortSignal) => call(api.people.tokens(), signal),
    /** The reply is the only place where the `secret` is ever shown. */
    createToken: (token: NewToken) => call(api.people.createToken({ payload: given(token) })),
    revokeToken: (id: string, reason?: string) => call(api.people.revokeToken(about(id, reason))),

    listAudit: (query: AuditQuery = {}, signal?: AbortSignal) => call(api.audit.list({ query: given(query) }), signal),

    listWorkers: (signal?: AbortSignal) => call(api.workers.list(), signal),

    listChannels: (signal?: AbortSignal) => call(api.notifications.channels(), signal),
    listDeliveries: (query: { limit?: number; cursor?: string } = {}, signal?: AbortSignal) =>
      call(api.notifications.deliveries({ query: given(query) }), signal),
    retryDelivery: (id: string, reason?: string) => call(api.notifications.retry(about(id, reason)))
  }
}

/** What `makeClient` gives. */
export type Client = ReturnType<typeof makeClient>
