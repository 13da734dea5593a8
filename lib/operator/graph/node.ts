/** One node of a round, with its steps, their values and their logs. */
import * as Effect from "effect/Effect"
import { isAbsolute, relative, sep } from "node:path"
import type { Principal } from "../../auth/Principal.ts"
import { Refusal } from "../../engine/values/refusals.ts"
import type { LogLine } from "../../store/entries.ts"
import { type Attempt, isInUndo } from "../../store/history.ts"
import { findLogs } from "../../store/queries/journal.ts"
import { drawLoops } from "../loops/drawing.ts"
import { showItems } from "../loops/items.ts"
import { placeOf } from "../loops/Loops.ts"
import { present } from "../present.ts"
import { originOf } from "../run/retryLinks.ts"
import { failureWithoutOutcome } from "../values/errors.ts"
import { readLog } from "../values/stored.ts"
import { maxBriefLength } from "../values/values.ts"
import { type OpenedRound, openRound, showNode } from "./graph.ts"
import { attemptState, isOver, type RoundFacts } from "./nodeStates.ts"
import { valueReader } from "./round.ts"

const maxSteps = 100
const maxAttempts = 50
const maxLogCharacters = 2 * 1024 * 1024

const attemptFacts = (attempt: Attempt, over: boolean, undecided: RoundFacts["undecided"]) => {
  const { data } = attempt
  const outcome = attempt.state === "outcome" ? attempt.data : undefined
  return present({
    attempt: data.attempt,
    state: attemptState(attempt, over, undecided),
    startedAt: data.startedAt,
    finishedAt: outcome && attempt.at,
    retryAt: outcome?.retryAt,
    cached: outcome?.cached,
    decidedBy: "decidedBy" in data ? data.decidedBy : undefined
  })
}

const nameOf = ({ key, attempt }: { key: string; attempt: number }) => `${attempt} ${key}`

/** The logs of these steps by attempt. When there are too many for one reply, the oldest count as dropped. */
const logsOf = Effect.fnUntraced(function* ({ runNo, round, items }: OpenedRound, keys: ReadonlyArray<string>) {
  const logs = new Map<string, { logs: Array<LogLine>; droppedLogs?: number }>()
  let room = maxLogCharacters
  for (const { data } of (yield* findLogs(runNo, round, keys, items.map(placeOf).at(-1))).reverse()) {
    const entry = readLog(data)
    if (entry === undefined) continue
    const log = logs.get(nameOf(entry)) ?? { logs: [] }
    const fits = (room -= data.length) >= 0
    const dropped = (entry.dropped ?? 0) + (fits ? 0 : entry.lines.length)
    if (fits) log.logs.unshift(...entry.lines)
    if (dropped > 0) log.droppedLogs = (log.droppedLogs ?? 0) + dropped
    logs.set(nameOf(entry), log)
  }
  return logs
})

const withinProject = (path: string) => {
  const near = relative(process.cwd(), path)
  return isAbsolute(near) || near.startsWith(`..${sep}`) ? path : near
}

export interface NodeRequest {
  readonly node: string
  readonly round?: number | undefined
  readonly brief?: boolean | undefined
}

export const getNode = Effect.fnUntraced(function* (principal: Principal, runId: string, request: NodeRequest) {
  const { node: id, brief } = request
  const round = yield* openRound(principal, runId, request.round, (other) => other === id, { node: id })
  const position = round.plan.ids.indexOf(id)
  if (position === -1) {
    const message = `Round ${round.round} of the run has no node ${JSON.stringify(id)}.`
    return yield* new Refusal({ kind: "not_found", code: "node_not_found", message })
  }

  const read = brief ? valueReader(round, 16 * maxBriefLength, maxBriefLength) : valueReader(round)
  const all = round.steps.get(id) ?? []
  const shown = all.slice(0, maxSteps)
  const logs = yield* logsOf(
    round,
    shown.map(({ key }) => key)
  )
  const steps = []
  for (const step of shown) {
    const { key, action, tier, parent } = step.attempts[0]!.data
    const input = yield* read.input(step)
    const attempts = []
    // Newest first, so that older values are the ones left out of a reply that grows too large.
    for (const attempt of step.attempts.slice(-maxAttempts).reverse()) {
      const outcome = attempt.state === "outcome" ? yield* read.outcome(attempt) : failureWithoutOutcome(attempt.data)
      const facts = attemptFacts(attempt, isOver(round, id), round.undecided)
      attempts.unshift({ ...facts, ...outcome, ...logs.get(nameOf(attempt.data)) })
    }
    steps.push({ ...present({ key, action, tier, parent }), ...input, attempts })
  }
  const source = round.plan.nodes[position]!.declaredAt
  const { states, facts, templates } = yield* drawLoops(round, round.plan.ids, round.items)
  const inner = round.items.at(-1)
  const [item] = inner ? yield* showItems(round, inner.loop, [inner.index]) : []
  return {
    ...showNode(round.plan, position, states[position]!, round.children.get(id)),
    ...facts.get(position),
    ...present({
      item: item && inner && { ...item, loop: inner.loop.id, total: inner.loop.total },
      templateOf: round.plan.ids[templates.get(position) ?? -1],
      interrupted: round.interrupted.has(id) || undefined,
      inUndo: round.isUndo || isInUndo(round.plan, position) || undefined,
      declaredAt: source && { path: withinProject(source.path), line: source.line },
      abridged: (brief && read.hasLeftOut()) || undefined
    }),
    ...(yield* originOf(round, id, all, round.children.get(id))),
    steps,
    stepCount: all.length
  }
})
