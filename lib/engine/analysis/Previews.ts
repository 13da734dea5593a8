/** What each command would do. No preview dispatches a step or writes anything. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Json } from "../../store/entries.ts"
import type { Environment } from "../runtime/Environment.ts"
import { meantAnswer } from "../runtime/questions/answering.ts"
import { findAlike, previewAdoption } from "./adopt/preview.ts"
import { previewPlan } from "./planPreview.ts"
import { previewDecision } from "./preview/decision.ts"
import { previewFamilyResume } from "./preview/family.ts"
import { foresee } from "./preview/forecast.ts"
import { previewEarlyEnd } from "./preview/previews.ts"
import { examineRetry, type RetryPoint } from "./retry/examine.ts"

export const makePreviews = (env: Environment) => ({
  previewPlan: previewPlan.bind(undefined, env.registry),
  previewResume: previewFamilyResume.bind(undefined, env),
  previewEarlyEnd: previewEarlyEnd.bind(undefined, env),
  previewDecision: previewDecision.bind(undefined, env),
  previewAdoption: previewAdoption.bind(undefined, env),
  findAlike: findAlike.bind(undefined, env),
  previewRetry: (runId: string, point: RetryPoint) =>
    Effect.map(examineRetry(env, runId, point), ({ preview }) => preview),
  /** What an answer to an open question would lead to. */
  foresee: (waitId: number, value: Json) =>
    Effect.flatMap(meantAnswer(env.reader, waitId, value), (meant) => foresee(env, waitId, meant))
})

export class Previews extends Context.Service<Previews, ReturnType<typeof makePreviews>>()("signalbox/Previews") {}
