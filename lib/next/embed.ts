/** What each of an app's bundles holds of the process's one engine. */
import * as Layer from "effect/Layer"
import type { Client } from "../api/client.ts"
import type { Caller } from "../auth/supplied.ts"
import type { Services } from "../engine/layer.ts"
import { clientAs } from "./client.ts"
import { serveRoute } from "./route.ts"
import { replaceFlows, requireUnbundled, runningHost, start, stop, whyNotRunning } from "./running.ts"

/** What `embed` takes. */
export interface EmbedOptions {
  /** The Layer that a flows file would export. */
  readonly flows: Layer.Layer<never, unknown, Services>
  /** Says who sent a request to the route, if anyone. It must not read the body. Without it, only tokens get in. */
  readonly identify?: (request: Request) => Caller | null | undefined | Promise<Caller | null | undefined>
  /** Where your app shows a question, at `<inboxUrl>/<task id>`. Notices link there, and mail reaches your people. */
  readonly inboxUrl?: string | undefined
}

/** What `embed` gives. */
export interface Embedded {
  /** Starts the process's engine, and takes up stored runs. Call it from `register` in instrumentation.ts. */
  readonly register: () => Promise<void>
  /** Serves the API. Export it as GET, POST and DELETE from a catch-all route. */
  readonly handler: (request: Request, context: { readonly params: Promise<unknown> }) => Promise<Response>
  /** A client that acts as this caller, without the network. Roles and assignees hold as they do over HTTP. */
  readonly as: (caller: Caller) => Client
  /** Drains and closes the engine. SIGTERM and SIGINT do that without it. */
  readonly stop: () => Promise<void>
}

const checkSetUp = (flows: unknown) => {
  requireUnbundled()
  if (!Layer.isLayer(flows)) throw new TypeError("The `flows` of embed() must be a Layer, as a flows file exports.")
  if (Object.getPrototypeOf(flows) !== Object.getPrototypeOf(Layer.empty)) {
    throw new Error('The flows use another copy of "effect" than Signalbox. See that "npm ls effect" shows only one.')
  }
}

/** Declares the app's Signalbox. It opens nothing. Call it in one module, which the rest of the app imports. */
export const embed = (options: EmbedOptions): Embedded => {
  const { flows, identify } = options
  checkSetUp(flows)
  // After an edit, Next evaluates the module that calls this again.
  if (process.env.NODE_ENV === "development") replaceFlows(flows)

  return {
    register: () => start(options),
    stop,
    handler: async (request, { params }) => {
      const host = await runningHost()
      return host ? serveRoute(host, request, await params, identify) : Response.json(whyNotRunning(), { status: 503 })
    },
    as: clientAs
  }
}
