/** What each route is for, as the OpenAPI document says it. It is kept apart so that no client's bundle carries it. */
import type * as HttpApi from "effect/http-api/HttpApi"
import type * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import type { Api } from "../definition/index.ts"

type Groups = typeof Api extends HttpApi.HttpApi<string, infer Each> ? Each : never

type OperationOf<Group> = Group extends { readonly identifier: infer Name extends string }
  ? `${Name}.${HttpApiGroup.Endpoints<Group>["identifier"]}`
  : never

export type Operation = OperationOf<Groups>

export const summaries: Readonly<Record<Operation, readonly [summary: string, description?: string]>> = {
  "system.health": ["Check health", "200 once runs can be served. Only a caller with credentials is told why not."],
  "system.openapi": ["Get this OpenAPI document"],
  "system.reference": ["Get this page"],
  "system.dev": [
    "See how reloading goes",
    "Whether this is `signalbox dev`, and for operators why a save did not load."
  ],
  "system.events": ["Follow live updates", "Server-Sent Events. Nothing is replayed, so read again after connecting."],

  "account.me": ["Get the caller"],
  "account.openLink": ["Open the first admin's link", "Redirects to the console, with the session's cookie."],
  "account.signIn": ["Sign in", "Sets the session's cookie."],
  "account.setPassword": ["Set the first admin's password", "It works once, and gets 409 after that."],
  "account.changePassword": ["Change the password", "It ends the caller's other sessions."],
  "account.options": ["List the ways to sign in", "`oidc` is the name of the identity provider."],
  "account.invitation": ["Read an invitation", "Whom the link is for. It changes nothing."],
  "account.acceptInvitation": ["Accept an invitation", "Sets the password and the session's cookie."],
  "account.oidc": ["Sign in through OIDC", "Redirects to the provider."],
  "account.oidcCallback": ["Return from OIDC"],
  "account.signOut": ["Sign out"],

  "flows.list": ["List flows", "Each with its JSON Schemas, and its `health` over 24 hours."],
  "flows.plan": ["Preview a plan", "The graph that a payload would have, and its `problems`. Nothing is written."],

  "runs.start": ["Start a run", "Replies once the run is durable. One `id`, `key` or `requestId` gives one run."],
  "runs.list": ["List runs", "A run must meet every part of the filter. A parked row has `wait`, a held one `held`."],
  "runs.get": ["Get a run"],
  "runs.values": ["Get a run's payload and outcome"],
  "runs.poll": ["Poll a run", "What `flow.poll` answers. `isMasked` says that the outcome holds a secret."],
  "runs.history": ["List a run's events", "With who did what."],
  "runs.timeline": ["List a run's attempts and waits", "With their starts and ends."],
  "runs.items": ["List a loop's items", "All of a `forEach`'s items, or its failed or its open ones."],
  "runs.compactGraph": [
    "Get a packed graph",
    "The client's `loadGraph` unpacks it. `have` is the digest of a known plan."
  ],
  "runs.graph": ["Get a round's graph", "By default, that of the current round."],
  "runs.node": ["Get a node's steps", "With their inputs, attempts, outcomes and logs."],
  "runs.resume": ["Resume a run"],
  "runs.interrupt": ["Cancel a run", "The run is cancelled, or being cancelled."],
  "runs.quarantine": ["Quarantine a run", "Its descendants and their queue items are held with it."],
  "runs.family": ["Count a run's family", "What a quarantine of the run would hold with it."],
  "runs.resolveRollbacks": [
    "Resolve a run's rollbacks",
    "Records that the rollbacks which did not run are dealt with."
  ],
  "runs.undos": ["List a run's undos", "Those that have begun, and those that a failure or a cancel would run."],
  "runs.skipUndo": [
    "Skip an undo",
    "Records that the undo which holds the run is dealt with, and goes on with the rest."
  ],
  "runs.signal": ["Signal a run", "Completes the `WaitFor` of that name."],
  "runs.freeId": ["Free a pruned run's id", "The same `id`, `key` or `requestId` then starts a new run."],
  "runs.decideRepeat": [
    "Decide about steps that may repeat an earlier call",
    "For a run that is held as `may_repeat`. `run` lets the steps run, and `reuse` gives each the result of its earlier call."
  ],
  "runs.decide": ["Decide a step", "Settles a step whose outcome is unknown."],

  "recovery.previewResume": ["Preview a resume", "409 if the run is under way or has ended."],
  "recovery.previewWait": ["Preview ending a wait early"],
  "recovery.retryNow": ["End a failed step's backoff"],
  "recovery.wakeNow": ["End a timer"],
  "recovery.previewDecision": ["Preview a decision", "What is known of a step whose outcome is unknown."],
  "recovery.previewBulkResume": ["Preview a bulk resume", "For 100 runs a page: their outcomes, states and calls."],

  "lists.count": ["Count runs", "Counting stops at 10,000."],
  "lists.export": ["Export runs", "Every match with its values, streamed as JSON or CSV."],
  "lists.views": ["List the caller's saved views"],
  "lists.saveView": ["Save a view", "It replaces any of the same name."],
  "lists.deleteView": ["Delete a view"],

  "bulk.start": ["Give a command to many runs", "It goes on in the background."],
  "bulk.get": ["Get a bulk command's progress"],
  "bulk.results": ["List what became of each run"],
  "bulk.stop": ["Stop a bulk command", "The runs in hand still get it."],

  "overview.get": ["Get the overview", "What needs a person, failures by flow and fault, and series."],

  "tasks.list": ["List tasks", "The nearest deadline first, or the latest answer. Lists leave out `context`."],
  "tasks.count": ["Count open tasks"],
  "tasks.get": ["Get a task", "Once it is not open, `closed` says why, and who answered what."],
  "tasks.next": ["Get the next task", "The caller's most pressing other task, and how many remain."],
  "tasks.forecast": ["Preview an answer", "The steps that it leads to, or why they are not `known`."],
  "tasks.answer": ["Answer a task", "It succeeds only if this answer is the one recorded, and gets 409 otherwise."],
  "tasks.reassign": ["Reassign a task", "An empty list leaves it to any operator."],
  "tasks.assignees": ["List whom a task can go to"],

  "people.list": ["List people"],
  "people.invite": ["Invite a person", "Gives the `link` to pass on to them."],
  "people.renewLink": ["Make a person a new link", "It voids their last."],
  "people.setRole": ["Change a person's role"],
  "people.remove": ["Remove a person"],
  "people.groups": ["List groups"],
  "people.createGroup": ["Make a group", "Members are email addresses."],
  "people.changeMembers": ["Change a group's members"],
  "people.removeGroup": ["Remove a group"],
  "people.tokens": ["List API tokens"],
  "people.createToken": ["Make an API token", "The reply is the only place where its `secret` is shown."],
  "people.revokeToken": ["Revoke an API token"],

  "audit.list": [
    "List the audit log",
    "Newest first. `actor` matches part of a name. `from` is inclusive, `to` is not."
  ],
  "audit.export": ["Export the audit log", "Every match, as JSON or CSV."],

  "notifications.channels": ["List channels", "Whether each is `on`, and its counts."],
  "notifications.deliveries": ["List deliveries", "Failures come first."],
  "notifications.retry": ["Retry a delivery", "409 if it has not failed."],

  "restoredItems.list": ["Count restored queue items", "Those that a restore holds and that belong to no open run."],
  "restoredItems.release": ["Release restored queue items", "Those of one `queue`, or all."],
  "restoredItems.drop": ["Drop restored queue items", "Those of one `queue`, or all."],

  "workers.list": ["List workers", "Each process, and the flows that open runs need and none of them has."],

  "adoption.preview": ["Preview an adoption", "How the run would move to the plan that the loaded code gives it."],
  "adoption.previewChoices": ["Preview an adoption with choices"],
  "adoption.alike": ["List runs with the same difference", "A page may be empty and still have a `nextCursor`."],
  "adoption.adopt": ["Adopt the new plan"],
  "adoption.adoptMany": ["Adopt it for up to 100 runs"],

  "retry.preview": ["Preview a retry from a step", "What a new run would keep, and what it would do again."],
  "retry.start": ["Retry from a step", "Gives the new run's id, once that is durable."]
}
