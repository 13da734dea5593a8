import type { Run } from "../../api/client.ts"
import { type Ending, misuse, Stop } from "./exit.ts"
import { needsOf } from "./needs.ts"
import { jsonLines } from "./output.ts"
import type { Act, Session } from "./perform.ts"
import { makeProgress } from "./progress.ts"
import { errorLines } from "./words.ts"

const endings: Partial<Record<Run["status"], Ending>> = {
  completed: "ok",
  failed: "failed",
  cancelled: "cancelled",
  quarantined: "quarantined"
}

const units = { "": 1_000, s: 1_000, m: 60_000, h: 3_600_000, d: 86_400_000 }

/** The longest that a timer can wait. */
const mostMillis = 24 * units.d

export const readTimeout = (text: string | undefined): number | undefined => {
  if (text === undefined) return undefined
  const [, count, unit = ""] = /^(\d+(?:\.\d+)?)([smhd]?)$/.exec(text) ?? []
  const millis = Math.ceil(Number(count) * units[unit as keyof typeof units])
  if (millis > 0 && millis <= mostMillis) return millis
  throw misuse(`--timeout must be a time such as 30s, 5m or 2h, and at most 24d, not ${JSON.stringify(text)}.`)
}

/** Tells each change until the run has ended or is quarantined, which only a person can end. */
export const follow = async (session: Session, id: string, millis: number | undefined) => {
  const { client, print, tell } = session
  const signal = millis === undefined ? undefined : AbortSignal.timeout(millis)
  const progress = makeProgress(session, id, signal)

  try {
    for await (const brief of client.watchRun(id, { signal, onOutage: progress.showOutage })) {
      await progress.show(brief)
      const ending = endings[brief.status]
      if (ending === undefined) continue
      const run = brief.abridged ? await client.getRun(id) : brief
      if (ending === "ok" && run.outcomeOmitted !== undefined) {
        throw new Stop(
          "refused",
          "outcome_omitted",
          `The run completed, but its result cannot be had. ${run.outcomeOmitted}`
        )
      }
      print(run, () => (ending === "ok" ? jsonLines(run.result) : []))
      if (run.error !== undefined) tell(errorLines(run.error))
      if (ending === "quarantined") tell(needsOf(session, id, run.quarantine?.cause))
      return ending
    }
  } catch (error) {
    if (!signal?.aborted || error !== signal.reason) throw error
  } finally {
    progress.stop()
  }
  throw new Stop("timeout", "timeout", `Stopped waiting for the run ${id}, which was not seen to end.`)
}

export const watchRun: Act<{ readonly id: string; readonly timeout: string | undefined }> = (session, input) =>
  follow(session, input.id, readTimeout(input.timeout))
