import type { Run } from "../definition/index.ts"
import { type FlowClient, makeFlowClient, type PlainFlow } from "./flow.ts"
import { makeRoutes, type Routes } from "./routes.ts"
import { type ClientOptions, makeTransport, type Transport } from "./transport.ts"
import { makeWatcher, type WaitOptions } from "./watch.ts"

/** What `makeClient` gives: these, and a method for each route, such as `listRuns` and `answer`. */
export interface Client extends Routes {
  /** The runs of one flow, with payloads and outcomes in the types of its declaration. */
  readonly flow: <F extends PlainFlow>(declaration: F) => FlowClient<F>
  /** A run of any flow, now and after each change, until it has ended. Values over 64 KiB are left out. */
  readonly watchRun: (id: string, options?: WaitOptions) => AsyncIterable<Run>
}

export const clientOver = (transport: Transport): Client => {
  const routes = makeRoutes(transport)
  const watcher = makeWatcher(transport, routes)
  return { ...routes, flow: (declaration) => makeFlowClient(declaration, routes, watcher), watchRun: watcher.watchRun }
}

/** Makes a client whose methods return promises, and reject with `ApiError`. */
export const makeClient = (options: ClientOptions = {}): Client => clientOver(makeTransport(options))
