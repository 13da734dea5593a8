/** How a run stands, with the runs beneath it. */
import * as Effect from "effect/Effect"
import { showQuarantine } from "../operator/run/quarantine.ts"
import { readWaitDetail } from "../operator/values/stored.ts"
import { maxBriefLength, showExit } from "../operator/values/values.ts"
import { showWait } from "../operator/run/waits.ts"
import { hasEnded, type RunStatus, waitReasons } from "../store/entries.ts"
import { findEnd } from "../store/queries/journal.ts"
import { findRunRecord } from "../store/queries/runs.ts"

const unlimited = 2 ** 31 - 1

export const readStanding = Effect.fnUntraced(function* (id: string) {
  const { run, waits, children, related, quarantine } = (yield* findRunRecord(id, unlimited))!
  return {
    id,
    flow: run.flow,
    status: run.status as RunStatus,
    waits: waits.map((wait) => {
      const { question, reworded } = readWaitDetail(wait.detail) ?? {}
      return { ...showWait(wait, related), question, isReworded: reworded !== undefined }
    }),
    quarantine: (!hasEnded(run.status) && showQuarantine(quarantine)?.causes) || [],
    failure:
      run.status === "failed"
        ? showExit(yield* findEnd(run.no, run.round, maxBriefLength), maxBriefLength).error
        : undefined,
    children: children.map((child) => child.id)
  }
})

export type Standing = Effect.Success<ReturnType<typeof readStanding>>

/** The run first, and then every run that it has started or waits for, at any depth. */
export const readFamily = Effect.fnUntraced(function* (id: string) {
  const family: Array<Standing> = []
  const ids = new Set([id])
  for (const member of ids) {
    const standing = yield* readStanding(member)
    family.push(standing)
    for (const child of [...standing.children, ...standing.waits.flatMap(({ childId }) => childId ?? [])])
      ids.add(child)
  }
  return family
})

const describeWait = ({ reason, question, signal, subject, wakeAt, message }: Standing["waits"][number]) => {
  const time = wakeAt === undefined ? undefined : (new Date(wakeAt).toJSON() ?? wakeAt)
  if (question) return `an answer to "${question.name}"${time ? `, until ${time}` : ""}`
  if (signal !== undefined) return `the signal "${signal}"`
  if (reason === waitReasons.timer) return `a timer, due at ${time}`
  if (reason === waitReasons.child) return `a run of "${subject}"`
  if (reason === waitReasons.retry) return `another try at "${subject}", due at ${time}${message ? `: ${message}` : ""}`
  return `"${reason}"${subject ? ` of "${subject}"` : ""}${message ? `: ${message}` : ""}`
}

const describeStanding = ({ flow, status, waits, quarantine, failure }: Standing) => [
  ...(failure ? [`"${flow}" has failed: ${JSON.stringify(failure)}`] : []),
  ...quarantine.map(({ cause, message }) => `"${flow}" is quarantined as ${cause}: ${message}`),
  ...waits.map((wait) => `"${flow}" waits for ${describeWait(wait)}`),
  ...(status === "running"
    ? [`"${flow}" has a step that sleeps, is about to be tried again or never ends. Skip some time for the first two.`]
    : [])
]

const mostLines = 20

/** Says what keeps a run from ending. */
export const describeFamily = (family: ReadonlyArray<Standing>): string => {
  const lines = family.flatMap(describeStanding)
  const rest = lines.length > mostLines ? [`and ${lines.length - mostLines} more`] : []
  return [...lines.slice(0, mostLines), ...rest].map((line) => `\n  - ${line}`).join("")
}
