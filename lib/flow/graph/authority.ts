/** What a call inherits from the flows around it, and the checks that it stays within that. */
import * as Context from "effect/Context"
import type { Callee } from "../../plan/ast.ts"
import * as Effects from "../../plan/Effects.ts"
import * as FileSet from "../../plan/FileSet.ts"
import { GraphBuildError } from "../../plan/GraphBuildError.ts"
import * as Placement from "../../plan/Placement.ts"
import type * as Plan from "../../plan/Plan.ts"
import { Capabilities } from "../Flow/annotations.ts"
import { intersect, isGranted } from "./capabilities.ts"
import type { GraphNode } from "./model.ts"

/** The limits in force at a node. */
export interface Authority {
  /** What all the ceilings allow, or `undefined` where there is no ceiling. */
  readonly granted: ReadonlyArray<string> | undefined
  readonly ceilings: ReadonlyArray<ReadonlyArray<string>>
  readonly envelope: Effects.Declaration | undefined
  readonly placement: Placement.Placement | undefined
}

/** The limits at the root, which has only the ceilings that earlier rounds handed on. */
export const rootAuthority = (ceilings: Authority["ceilings"] = []): Authority => ({
  granted: ceilings.reduce<Authority["granted"]>(intersect, undefined),
  ceilings,
  envelope: undefined,
  placement: undefined
})

// Read without its default, because an absent annotation inherits and an empty one grants nothing.
const declaredCapabilities = (callee: Callee) => Context.getOrUndefined(callee.annotations, Capabilities)

// A flow that loops declares its grant again in every round, and the list must not grow with the rounds.
const withCeiling = (ceilings: Authority["ceilings"], grant: ReadonlyArray<string>): Authority["ceilings"] =>
  ceilings.some((ceiling) => JSON.stringify(ceiling) === JSON.stringify(grant)) ? ceilings : [...ceilings, grant]

/** The limits inside a call. */
export const narrow = (outer: Authority, callee: Callee): Authority => {
  const capabilities = declaredCapabilities(callee)
  const envelope = Context.getOrUndefined(callee.annotations, Effects.Envelope)
  const placement = Context.getOrUndefined(callee.annotations, Placement.Annotation)
  if (!capabilities && !envelope && !placement) return outer
  const tier = envelope?.tier ?? outer.envelope?.tier
  return {
    granted: capabilities ? intersect(outer.granted, capabilities) : outer.granted,
    ceilings: capabilities ? withCeiling(outer.ceilings, capabilities) : outer.ceilings,
    envelope: envelope ? { ...envelope, ...(tier && { tier }) } : outer.envelope,
    placement: placement ?? outer.placement
  }
}

const fileClaim = (effects: Plan.NodeEffects): Effects.Claim => ({
  reads: effects.reads.flatMap(FileSet.patternsOf),
  writes: [...effects.writes.flatMap(FileSet.patternsOf), ...(effects.removes ?? [])],
  mode: effects.boundaryMode === "hard" ? "hermetic" : "expected"
})

const claimOf = (node: GraphNode, callee: Callee): Effects.Claim => {
  const claims: ReadonlyArray<Effects.Claim> = [
    Context.getOrUndefined(callee.annotations, Effects.Envelope) ?? {},
    node.effects ? fileClaim(node.effects) : {},
    node.ast._tag === "ActionCall" ? { tier: node.ast.action.tier } : {}
  ]
  return {
    reads: claims.flatMap((claim) => claim.reads ?? []),
    writes: claims.flatMap((claim) => claim.writes ?? []),
    mode: claims.some((claim) => claim.mode === "expected") ? "expected" : "hermetic",
    tier: Effects.Tier.literals.findLast((tier) => claims.some((claim) => claim.tier === tier))
  }
}

/** The diagnostics of a call that claims more than `outer` grants. */
export const overreach = (node: GraphNode, callee: Callee, name: string, outer: Authority): Array<GraphBuildError> => {
  const found: Array<GraphBuildError> = []
  const report = (code: GraphBuildError["code"], path: ReadonlyArray<string>, problem: string) =>
    found.push(new GraphBuildError({ code, node: node.id, path, message: `"${name}" at "${node.id}" ${problem}.` }))

  // The next round does not run beneath this one, so only the capability ceiling follows a handoff.
  const handsOff = node.ast._tag === "FlowCall" && node.ast.mode === "handoff"
  if (outer.envelope !== undefined && !handsOff) {
    for (const { code, paths, reason } of Effects.violations(outer.envelope, claimOf(node, callee))) {
      report(code, paths, `${reason}. Narrow its declaration, or widen the caller's effects`)
    }
  }
  const { granted } = outer
  const denied = granted && declaredCapabilities(callee)?.filter((capability) => !isGranted(granted, capability))
  if (denied?.length) {
    report("capability_outside_grant", denied, `asks for ${denied.join(", ")}, and gets only what its caller has`)
  }
  return found
}
