/** Searches all the code that a flow's body can reach for a test of a placeholder, whichever payload would lead to it. */
import type { FlowCallee } from "../../../plan/ast.ts"
import { GraphBuildError } from "../../../plan/GraphBuildError.ts"
import { isNode } from "../../../plan/Node.ts"
import { build } from "../build.ts"
import { refuseMisuse } from "./refusal.ts"
import { Reach } from "./Trace.ts"
import { realArgument, traceCallback } from "./traceCallback.ts"
import { isCertain } from "./verdict.ts"

/** Whether a build was refused for testing or computing on a placeholder. */
export const isMisuseRefusal = (thrown: unknown): thrown is GraphBuildError =>
  thrown instanceof GraphBuildError && thrown.code === "planned_value_computed"

export const searchForMisuses = (flow: FlowCallee): ReadonlyArray<GraphBuildError> => {
  const { misuses, met } = traceCallback(flow.body, realArgument, Reach.everything)
  // Without a plan there is no schema to judge a test by, so one that may do no harm is left to the build.
  const certain = new Map(misuses.filter(isCertain).map((misuse) => [misuse.node, misuse]))
  const found = Array.from(certain.values(), (misuse) => refuseMisuse(misuse, { node: "root", path: [] }, flow))
  // A node that was made outside the body needs no payload to be built.
  for (const node of [...met].filter((value) => typeof value === "object" && isNode(value))) {
    try {
      build({ ...flow, body: () => node })
    } catch (thrown) {
      if (isMisuseRefusal(thrown)) found.push(thrown)
    }
  }
  return found
}
