/** Actions: the steps that do a flow's work, each recorded so that it is not done twice. */
export { Tier } from "../../plan/Effects.ts"
export { BoundaryMode } from "../../plan/FileSet.ts"
export { StepFailed } from "../../plan/StepFailed.ts"
export { idempotencyKey } from "./allocate.ts"
export * from "./CacheEnvironment.ts"
export { CurrentAttempt, CurrentInvocationKey, CurrentOrdinal, type OrdinalSlot } from "./context.ts"
export type { DeclaredOptions } from "./declared.ts"
export * from "./errors.ts"
export * from "./FileBoundary.ts"
export * as Filegroup from "./Filegroup.ts"
export * from "./FileInput.ts"
export * as Glob from "./Glob.ts"
export { Implementations, layerImplementations } from "./Implementations.ts"
export * from "./make.ts"
export { IdempotencyKey } from "./model.ts"
export type {
  Action,
  Any,
  AnyWithProps,
  Declared,
  Implementation,
  ImplementOptions,
  PlannedPayload,
  Requirement
} from "./model.ts"
export * from "./raceAll.ts"
export * from "./retry.ts"
export { CurrentRunId, type Step } from "./Step.ts"
export * from "./StepIdentity.ts"
export * as TreeArtifact from "./TreeArtifact.ts"
