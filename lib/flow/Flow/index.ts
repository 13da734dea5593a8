/** Durable flows: a payload, a pure body that builds a plan, and the means to run it. */
export type { Placement as PlacementDirective } from "../../plan/Placement.ts"
export { NodeEffects as Effects } from "../../plan/Plan.ts"
export type { AnyStructSchema } from "../codec.ts"
export * from "./annotations.ts"
export * from "./errors.ts"
export { CurrentExecutionIds, derived, type ExecutionIdSource, fresh, layerExecutionIds } from "./executionIds.ts"
export { loop, type LoopEndings, type LoopPayload } from "./loop.ts"
export { make, type Options } from "./make.ts"
export type {
  Any,
  AnyWithProps,
  BodySuccess,
  DeclarationMetadata,
  Execution,
  Flow,
  ModelSelection,
  PayloadSchema,
  PromptFlow,
  Requirements,
  RequirementsClient,
  RequirementsHandler
} from "./model.ts"
export { Done, done, isOutcome, Outcome, Park, park, To } from "./outcome.ts"
export * from "./result.ts"
export { addFinalizer, provideScope, scope, withRollback } from "./scope.ts"
export { intoResult, suspend, wrapActionResult } from "./suspension.ts"
