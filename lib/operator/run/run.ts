/** All that an operator sees of one run. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { hasEnded, waitReasons } from "../../store/entries.ts"
import { countFamily } from "../../store/queries/family.ts"
import { findEnd, findValue } from "../../store/queries/journal.ts"
import { findRunRecord, type RunRow } from "../../store/queries/runs.ts"
import { lastPlanRound } from "../../store/queries/undos.ts"
import { passwordsOfExit } from "../../store/secrets/passwords.ts"
import { authorise } from "../access/permissions.ts"
import { availableCommands } from "../commands/availability.ts"
import { explained } from "../values/errors.ts"
import { findFailure, findParentPlace } from "./graphLinks.ts"
import { present } from "../present.ts"
import { showQuarantine } from "./quarantine.ts"
import { retryLinksOf } from "./retryLinks.ts"
import { findMissedRollbacks } from "./rollbacks.ts"
import { damageNotice } from "../graph/round.ts"
import { noSuchRun, requireRun, summarise } from "../search/runList.ts"
import { readMasks, readOpening } from "../values/stored.ts"
import { findTrouble } from "./trouble.ts"
import { maxBriefLength, maxValueLength, showExit, showInput, tooLarge } from "../values/values.ts"
import { findUndoing } from "./undos.ts"
import { showWait } from "./waits.ts"

const maxItems = 200

const outcomeOf = Effect.fnUntraced(function* (run: RunRow, limit: number) {
  return explained(hasEnded(run.status) ? showExit(yield* findEnd(run.no, run.round, limit), limit) : {})
})

/** A run's payload and outcome, masked. */
export const valuesOf = Effect.fnUntraced(function* (run: RunRow, limit = maxValueLength) {
  const shown = showInput(yield* findValue(run.no, 0, 0, "input", limit), limit)
  const payload = "value" in shown ? { payload: shown.value } : { payload: null, payloadOmitted: shown.omitted }
  return { ...payload, ...(yield* outcomeOf(run, limit)) }
})

export const getRun = Effect.fnUntraced(function* (principal: Principal, id: string, brief = false) {
  yield* authorise(principal, "read runs")
  const record = yield* findRunRecord(id, maxItems)
  if (record === undefined) return yield* noSuchRun(id)
  const { run, related } = record
  const quarantine = hasEnded(run.status) ? [] : record.quarantine
  const { damaged, ...trouble } = yield* findTrouble(run, quarantine, maxItems)
  const values = yield* valuesOf(run, brief ? maxBriefLength : maxValueLength)
  const opening = readOpening(record.current?.data)
  const itself = new Map([[run.no, run]])
  const waits = record.waits.map((wait) => showWait(wait, related))

  const parked = waits.find(({ reason }) => reason === waitReasons.failure)
  const stuck =
    trouble.unknownSteps[0] ?? (parked ? { node: parked.node, action: parked.subject } : trouble.retrying[0])
  const undoing = yield* findUndoing(run, quarantine)
  const stuckAt =
    hasEnded(run.status) || undoing || !stuck
      ? undefined
      : present({ round: run.round, node: stuck.node, action: stuck.action })

  return {
    ...summarise(run, related),
    ...values,
    rounds: lastPlanRound(run) + 1,
    currentFlow: opening?.flow ?? run.flow,
    children: record.children.map((child) => summarise(child, itself)),
    childCount: record.childCount,
    waits,
    waitCount: record.waitCount,
    ...trouble,
    ...(yield* retryLinksOf(run.no)),
    ...present({
      abridged: (brief && [values.payloadOmitted, values.outcomeOmitted].includes(tooLarge.omitted)) || undefined,
      undoing,
      failure: run.status === "failed" || undoing?.endsAs === "failed" ? yield* findFailure(run) : stuckAt,
      parentPlace: yield* findParentPlace(run),
      quarantine: showQuarantine(quarantine),
      missedRollbacks: yield* findMissedRollbacks(run, maxItems),
      damage: damaged || !opening ? damageNotice : undefined
    }),
    commands: availableCommands(principal, run, quarantine, trouble.unknownSteps.length, undoing?.current !== undefined)
  }
})

export const getRunValues = Effect.fnUntraced(function* (principal: Principal, id: string) {
  yield* authorise(principal, "read runs")
  return yield* valuesOf(yield* requireRun(id))
})

/** What a quarantine of the run would hold with it. */
export const getFamily = Effect.fnUntraced(function* (principal: Principal, id: string) {
  yield* authorise(principal, "read runs")
  return yield* countFamily((yield* requireRun(id)).no)
})

/** What `flow.poll` answers, with its secrets masked. It needs none of the flow's code. */
export const pollRun = Effect.fnUntraced(function* (principal: Principal, id: string, brief = false) {
  yield* authorise(principal, "read runs")
  const run = yield* requireRun(id)
  const isParked = run.status === "suspended" || run.status === "quarantined"
  const answer = hasEnded(run.status) ? "Complete" : isParked ? "Suspended" : "None"
  if (!hasEnded(run.status)) return { answer } as const
  const limit = brief ? maxBriefLength : maxValueLength
  const end = yield* findEnd(run.no, run.round, limit)
  const isMasked = Boolean(readMasks(end?.data)?.exitMasks?.length || passwordsOfExit(end?.text).length) || undefined
  return { answer, ...explained(showExit(end, limit)), ...present({ isMasked }) } as const
})
