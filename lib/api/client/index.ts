/** The typed HTTP client. It runs in Node and in a browser, and its methods return promises. */
export { ApiError, RunError } from "./errors.ts"
export type { FlowClient, PlainFlow, RunHandle, StartOptions } from "./flow.ts"
export { type Client, makeClient } from "./make.ts"
export type { RunOutcome } from "./outcome.ts"
export { type ClientOptions, makeEffectClient } from "./transport.ts"
export type { WaitOptions } from "./watch.ts"
