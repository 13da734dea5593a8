/** Moving runs to the plan that the loaded code gives them. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { Principal } from "../../auth/Principal.ts"
import type { Choices } from "../../engine/analysis/adopt/propose.ts"
import type { Proposal } from "../../engine/analysis/adopt/preview.ts"
import { Previews } from "../../engine/analysis/Previews.ts"
import { RunCommands } from "../../engine/commands/RunCommands.ts"
import type { Wording } from "../../flow/human/wording.ts"
import { lastAttempt, nodeIds, type Step } from "../../store/history.ts"
import { authorise } from "../access/permissions.ts"
import { by } from "./commands.ts"
import { getGraph, showEdges, showNode } from "../graph/graph.ts"
import { cursorAt, readPage } from "../paging.ts"
import { noPlan } from "../graph/plans.ts"
import { present } from "../present.ts"
import { getRun } from "../run/run.ts"
import { requireRun } from "../search/runList.ts"
import { showExit, showInput } from "../values/values.ts"

/** The values are there to tell steps apart. The run's page has them whole. */
const longestValue = 4_096

const inputOf = ({ input, attempts }: Step, limit?: number) => {
  const shown = showInput({ text: input ?? null, data: JSON.stringify(attempts[0]!.data) }, limit)
  return "value" in shown ? shown.value : undefined
}

const valuesOf = (step: Step) => {
  const last = lastAttempt(step)
  const outcome =
    last.state === "outcome" && showExit({ text: last.exit ?? null, data: JSON.stringify(last.data) }, longestValue)
  return { input: inputOf(step, longestValue), ...outcome }
}

const showWording = ({ prompt, promptParts, context }: Wording) => ({
  prompt,
  ...(promptParts && { promptParts }),
  ...(context !== undefined && { context })
})

const showStep = ({ record, question, reworded, ...step }: Proposal["steps"][number]) => {
  const asked = record && record.kind !== "user" ? inputOf(record) : undefined
  const isPlain = step.fate === "kept" && step.candidates.length === 0
  return present({
    ...step,
    name: Predicate.hasProperty(asked, "name") && Predicate.isString(asked.name) ? asked.name : undefined,
    startedAt: record?.attempts[0]!.data.startedAt,
    taskId: question?.waitId.toString(),
    answered: question?.isAnswered,
    reworded:
      reworded.length === 0
        ? undefined
        : reworded.map(({ name, was, now }) => ({ name, was: showWording(was), now: showWording(now) })),
    ...(record && !isPlain && valuesOf(record))
  })
}

export const previewAdoption = Effect.fnUntraced(function* (principal: Principal, id: string, choices: Choices = {}) {
  yield* authorise(principal, "read runs")
  yield* requireRun(id)
  const { current = noPlan, steps, ...proposal } = yield* (yield* Previews).previewAdoption(id, choices)
  const { nodes, edges } = yield* getGraph(principal, id, { round: proposal.round })
  const drawn = { ...current, ids: nodeIds(current) }
  return present({
    ...proposal,
    recorded: { nodes, edges },
    current: { nodes: current.nodes.map((_, at) => showNode(drawn, at, "pending")), edges: showEdges(drawn) },
    steps: steps.map(showStep)
  })
})

export const findAlike = Effect.fnUntraced(function* (
  principal: Principal,
  id: string,
  {
    difference,
    choices = {},
    cursor
  }: { readonly difference: string; readonly choices?: Choices; readonly cursor?: string }
) {
  yield* authorise(principal, "read runs")
  const { flow } = yield* requireRun(id)
  const { from: after = 0 } = yield* readPage({ cursor })
  const { runs, next } = yield* (yield* Previews).findAlike({ flow, difference, choices, after })
  return { items: runs, nextCursor: cursorAt(next) }
})

interface Terms {
  readonly choices?: Choices
  readonly consent?: ReadonlyArray<string>
  readonly reason?: string
  readonly difference?: string
}

const adopt = (principal: Principal, id: string, state: string, terms: Terms) => {
  const { choices = {}, consent = [], difference, reason } = terms
  return Effect.andThen(
    requireRun(id),
    RunCommands.use(({ adopt }) => adopt(id, { state, choices, consent, difference }, by(principal, reason)))
  )
}

export const adoptPlan = Effect.fnUntraced(function* (
  principal: Principal,
  id: string,
  request: Terms & { readonly state: string }
) {
  yield* authorise(principal, "steer runs")
  yield* adopt(principal, id, request.state, request)
  return yield* getRun(principal, id)
})

/** Each run is a command of its own, so one that is refused holds up no other. */
export const adoptMany = Effect.fnUntraced(function* (
  principal: Principal,
  request: Terms & { readonly runs: ReadonlyArray<{ readonly id: string; readonly state: string }> }
) {
  yield* authorise(principal, "steer runs")
  const items = yield* Effect.forEach(request.runs, ({ id, state }) =>
    Effect.match(adopt(principal, id, state, request), {
      onSuccess: () => ({ id }),
      onFailure: ({ code, message }) => ({ id, refusal: { code, message } })
    })
  )
  return { items }
})
