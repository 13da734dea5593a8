/** One method a route. */
import { type CompactPlan, expandGraph } from "../definition/index.ts"
import type { BulkRequest, BulkResultQuery, Credentials, Decision, HistoryQuery, Json } from "../definition/index.ts"
import type {
  BulkPreviewRequest,
  LoopItemQuery,
  OverviewWindow,
  PlanRequest,
  RepeatDecision,
  RunFilter,
  RunQuery,
  StartRun
} from "../definition/index.ts"
import type { AuditQuery, NewPerson, NewToken, Role, TaskQuery, TimelineQuery } from "../definition/index.ts"
import type { Adopt, AdoptionChoices, AdoptMany, AlikeQuery, RetryPoint, RetryRequest } from "../definition/index.ts"
import type { Transport } from "./transport.ts"

const given = <Fields extends object>(fields: Fields) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields

const about = (id: string, reason: string | undefined) => ({ params: { id }, payload: given({ reason }) })

export const makeRoutes = ({ api, call }: Transport) => {
  let lastPlan: CompactPlan | undefined
  const loadGraph = async (id: string, query: { round?: number; item?: string } = {}, signal?: AbortSignal) => {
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

    startRun: (request: StartRun, signal?: AbortSignal) => call(api.runs.start({ payload: given(request) }), signal),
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
    getGraph: (id: string, query: { round?: number; item?: string } = {}, signal?: AbortSignal) =>
      call(api.runs.graph({ params: { id }, query: given(query) }), signal),
    /** One page of the items of the loop at `node`: all, the `failed` or the `open`. */
    listItems: (id: string, query: LoopItemQuery, signal?: AbortSignal) =>
      call(api.runs.items({ params: { id }, query: given(query) }), signal),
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
    /** What a quarantine of the run would hold with it. */
    getFamily: (id: string, signal?: AbortSignal) => call(api.runs.family({ params: { id } }), signal),
    /** Records that the rollbacks which the run owes are dealt with. The note says how. */
    resolveRollbacks: (id: string, note: string) =>
      call(api.runs.resolveRollbacks({ params: { id }, payload: { note } })),
    /** The undos that have begun, and those that a failure or a cancel would run. */
    listUndos: (id: string, signal?: AbortSignal) => call(api.runs.undos({ params: { id } }), signal),
    /** Records that the undo which holds the run is dealt with, and goes on. `undo` is the `id` of `undoing.current`. */
    skipUndo: (id: string, undo: number, note: string) =>
      call(api.runs.skipUndo({ params: { id }, payload: { undo, note } })),
    signal: (id: string, name: string, value: Json, reason?: string) =>
      call(api.runs.signal({ params: { id }, payload: given({ name, value, reason }) })),
    /** Lets the id or key of a run that retention has deleted start a new run, which does every step again. */
    freeId: (id: string, reason?: string) => call(api.runs.freeId(about(id, reason))),
    /** Settles the step with this key, whose outcome is unknown. */
    decide: (id: string, key: string, decision: Decision) =>
      call(api.runs.decide({ params: { id, key }, payload: given(decision) })),
    /** Settles steps that are held as `may_repeat`. */
    decideRepeat: (id: string, decision: RepeatDecision) =>
      call(api.runs.decideRepeat({ params: { id }, payload: given(decision) })),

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
    /** With the task's `revision`, the answer counts only for that prompt and context. */
    answer: (id: string, value: Json, comment?: string, revision?: string) =>
      call(api.tasks.answer({ params: { id }, payload: given({ value, comment, revision }) })),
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

    /** The queue items that a restore has put on hold and that belong to no open run, counted by queue. */
    listRestoredItems: (signal?: AbortSignal) => call(api.restoredItems.list(), signal),
    /** Lets workers handle those of one `queue`, or all. */
    releaseRestoredItems: (request: { queue?: string; reason?: string } = {}) =>
      call(api.restoredItems.release({ payload: given(request) })),
    dropRestoredItems: (request: { queue?: string; reason?: string } = {}) =>
      call(api.restoredItems.drop({ payload: given(request) })),

    listWorkers: (signal?: AbortSignal) => call(api.workers.list(), signal),

    listChannels: (signal?: AbortSignal) => call(api.notifications.channels(), signal),
    listDeliveries: (query: { limit?: number; cursor?: string } = {}, signal?: AbortSignal) =>
      call(api.notifications.deliveries({ query: given(query) }), signal),
    retryDelivery: (id: string, reason?: string) => call(api.notifications.retry(about(id, reason)))
  }
}

export type Routes = ReturnType<typeof makeRoutes>
