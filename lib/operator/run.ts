/** All that an operator sees of one run. */
import * as Effect from "effect/Effect"
import type { Principal } from "../auth/Principal.ts"
import { hasEnded } from "../store/entries.ts"
import { findRunRecord, type RunRow, type WaitRow } from "../store/queries/runs.ts"
import { authorise } from "./access.ts"
import { availableCommands } from "./availability.ts"
import { present } from "./present.ts"
import { showQuarantine } from "./quarantine.ts"
import { damageNotice } from "./round.ts"
import { noSuchRun, summarise } from "./runList.ts"
import { readOpening, readWaitDetail } from "./stored.ts"
import { findTrouble } from "./trouble.ts"
import { showExit, showInput } from "./values.ts"

const maxItems = 200
const signalPrefix = "WaitFor/"
const endsByResume = /^(Park|Consent)\//

const showWait = (wait: WaitRow, related: ReadonlyMap<number, RunRow>) => {
  const { node, question, subject, attempt, message } = readWaitDetail(wait.detail) ?? {}
  const id = String(wait.id)
  return present({
    id,
    reason: wait.reason!,
    wakeAt: wait.wakeAt,
    openedAt: wait.openedAt,
    node,
    signal: !question && wait.name.startsWith(signalPrefix) ? wait.name.slice(signalPrefix.length) : undefined,
    taskId: question && id,
    childId: related.get(wait.childNo ?? -1)?.id,
    subject: subject ?? question?.name,
    attempt: attempt ?? question?.attempt,
    message: message ?? question?.rejection,
    needsResume: endsByResume.test(wait.name)
  })
}

export const getRun = Effect.fnUntraced(function* (principal: Principal, id: string) {
  yield* authorise(principal, "read runs")
  const record = yield* findRunRecord(id, maxItems)
  if (record === undefined) return yield* noSuchRun(id)
  const { run, first, end, related } = record
  const quarantine = hasEnded(run.status) ? [] : record.quarantine
  const { damaged, ...trouble } = yield* findTrouble(run, quarantine, maxItems)
  const payload = showInput(first ? { data: first.data, text: first.input } : undefined)
  const opening = readOpening(record.current?.data)
  const itself = new Map([[run.no, run]])

  return {
    ...summarise(run, related),
    ...("value" in payload ? { payload: payload.value } : { payload: null, payloadOmitted: payload.omitted }),
    ...(hasEnded(run.status) ? showExit(end ? { data: end.data, text: end.exit } : undefined) : {}),
    rounds: run.round + 1,
    currentFlow: opening?.flow ?? run.flow,
    children: record.children.map((child) => summarise(child, itself)),
    childCount: record.childCount,
    waits: record.waits.map((wait) => showWait(wait, related)),
    waitCount: record.waitCount,
    ...trouble,
    ...present({ quarantine: showQuarantine(quarantine), damage: damaged || !opening ? damageNotice : undefined }),
    commands: availableCommands(principal, run, quarantine, trouble.unknownSteps.length)
  }
})
