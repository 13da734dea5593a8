/** Checks of the loaded code, before it runs. The `reader` that they take may read another engine's database. */
import * as Context from "effect/Context"
import type { Reader } from "../../store/Reader.ts"
import type { Environment } from "../runtime/Environment.ts"
import { checkFlows, findReasonsToRefuse, findUnrunnable } from "./check/flows.ts"
import { checkRun } from "./check/runs.ts"

export const makeCodeChecks = (env: Environment) => ({
  /** What the loaded flows lack. */
  checkFlows: (reader: Reader | undefined) => checkFlows(env, reader),
  /** What would hold a stored run up if this code took it over. Call `checkFlows` first. */
  checkRun: checkRun.bind(undefined, env),
  /** The flows that cannot run, as far as a quick look shows. */
  findUnrunnable: findUnrunnable(env),
  /** The mistakes in the code of a reload, before it takes over. */
  findReasonsToRefuse: findReasonsToRefuse.bind(undefined, env)
})

export class CodeChecks extends Context.Service<CodeChecks, ReturnType<typeof makeCodeChecks>>()(
  "signalbox/CodeChecks"
) {}
