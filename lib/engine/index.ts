/** The durable engine. It needs Node. */
export * as Engine from "./Engine.ts"
export { SnapshotBoundary } from "./workspace/SnapshotBoundary.ts"
export { Workspace } from "./workspace/Workspace.ts"
