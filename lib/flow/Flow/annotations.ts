/** The annotations that a flow or an action may carry. */
import * as Context from "effect/Context"
import { Envelope } from "../../plan/Effects.ts"
import { Annotation } from "../../plan/Placement.ts"
import type { NodeEffects } from "../../plan/Plan.ts"

/** The `namespace:operation:resource` capabilities that a flow may use. Without it, a flow inherits its caller's. */
export const Capabilities = Context.Reference<ReadonlyArray<string>>("@smthrs/flow/Flow/Capabilities", {
  defaultValue: () => []
})

/** The files that a flow reads, writes and removes. */
export const EffectsDeclaration = Context.Service<NodeEffects>("@smthrs/flow/Flow/EffectsDeclaration")

/** The most that a flow, and every step beneath it, may touch. */
export const EffectEnvelope = Envelope

/** Where a flow asks to run. */
export const Placement = Annotation

/** Whether a defect becomes part of the flow's result rather than escaping it. On by default. */
export const CaptureDefects = Context.Reference<boolean>("@smthrs/flow/Flow/CaptureDefects", {
  defaultValue: () => true
})

/** Whether a failure parks the run, for an operator to resume, rather than ending it. Off by default. */
export const SuspendOnFailure = Context.Reference<boolean>("@smthrs/flow/Flow/SuspendOnFailure", {
  defaultValue: () => false
})
