/** Durable deferreds: places in an execution where one exit is recorded, for it to wait on. */
export * from "./deferred/complete.ts"
export * from "./deferred/model.ts"
export * from "./deferred/raceAll.ts"
export * from "./deferred/token.ts"
export { awaitDeferred as await, into } from "./deferred/wait.ts"
