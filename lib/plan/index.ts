/** The vocabulary that flow bodies are written in. */
export * as Effects from "./Effects.ts"
export * as FileSet from "./FileSet.ts"
export { GraphBuildError, GraphBuildErrorCode } from "./GraphBuildError.ts"
export * as Node from "./Node.ts"
export * as Placement from "./Placement.ts"
export * as Plan from "./Plan.ts"
export * as Planned from "./Planned.ts"
