/** How a run and its retry show each other. */
import * as Effect from "effect/Effect"
import { stepKindOf } from "../../plan/stepKind.ts"
import { lastAttempt, type Step } from "../../store/history.ts"
import { findAnswerer, findRetryLinks } from "../../store/queries/retryLinks.ts"
import { findRun } from "../../store/queries/runs.ts"
import { present } from "../present.ts"
import type { OpenedRound } from "../graph/graph.ts"
import { placeOf } from "../loops/Loops.ts"
import { readRetryOrigin } from "../values/stored.ts"

export const retryLinksOf = Effect.fnUntraced(function* (runNo: number) {
  const { back, on, runs } = yield* findRetryLinks(runNo)
  const show = ({ round, origin, actor, at }: NonNullable<typeof back>, id: string, no: number) =>
    present({ id, isDeleted: !runs.has(no), from: { round, ...readRetryOrigin(origin) }, by: actor, at })
  return present({
    retryOf: back && show(back, back.sourceId, back.sourceNo),
    retriedAs: on && show(on, on.runId, on.runNo)
  })
})

/** Whether a node's result came with the run from the one that it retries, and who gave it if it is an answer. */
export const originOf = Effect.fnUntraced(function* (
  { runNo, round, items }: OpenedRound,
  node: string,
  steps: ReadonlyArray<Step>,
  childId: string | undefined
) {
  const step = steps.find((each) => lastAttempt(each).data.parent === undefined)
  if (!step && childId === undefined) return {}
  const { back } = yield* findRetryLinks(runNo)
  const last = step && lastAttempt(step)
  const isKept =
    back && (last ? (round - back.round || last.seq - back.seq) < 0 : (yield* findRun(childId!))?.parentNo !== runNo)
  const answer =
    stepKindOf(last?.data.action) === "question"
      ? yield* findAnswerer(runNo, round, node, items.map(placeOf).at(-1))
      : undefined
  return present({ keptFrom: isKept ? back.sourceId : undefined, answeredBy: answer?.by, answeredAt: answer?.at })
})
