/** Finds, before any run, two different flows of one name that meet only as children or next rounds. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Flow from "../../../flow/Flow/model.ts"
import { refusalsOf } from "../../../flow/interpreter/errors.ts"
import { checkTargets } from "../../../flow/interpreter/preflight.ts"
import { attempt } from "../../../flow/interpreter/values.ts"
import { constantPayloadOf, samplesOf } from "./samples.ts"
import { makeTrialBuild } from "./trialBuilds.ts"

/** A schema that decodes slowly must not hold up the start. */
const samplesInTime = (flow: Flow.Any) =>
  Effect.timeoutOrElse(samplesOf(flow), { duration: "1 second", orElse: () => Effect.succeed([]) })

/** Dies, as registering two such flows does, if the plans of these flows or of those they lead to show a pair. */
export const refuseSharedChildNames = Effect.fnUntraced(
  function* (registered: ReadonlyArray<Flow.Any>) {
    const build = makeTrialBuild()
    const met = new Map(registered.map((flow) => [flow._tag, { flow, given: [] as ReadonlyArray<unknown> }]))
    for (const { flow, given } of met.values()) {
      for (const payload of [...given, ...(yield* samplesInTime(flow))]) {
        const graph = attempt(() => build(flow, payload))
        if (Exit.isFailure(graph)) continue
        const refusal = checkTargets(graph.value, (tag) => met.get(tag)?.flow, refusalsOf(flow._tag))
        if (refusal) return yield* Effect.die(new Error(refusal.message))
        for (const node of graph.value.nodes) {
          if (node.ast._tag !== "FlowCall" || node.ast.mode === "inline" || met.has(node.ast.flow._tag)) continue
          const target = node.ast.flow as Flow.Any
          met.set(target._tag, { flow: target, given: constantPayloadOf(node, target) })
        }
      }
    }
  },
  // With services, a schema could look a made-up value up in the user's database.
  Effect.setContext(Context.empty())
)
