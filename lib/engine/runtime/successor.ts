/** Finds the retry that has taken the place of a run, for a completion that came too late for the run itself. */
import type { Address } from "../../store/commands/complete.ts"
import { findWait } from "../../store/queries/answers.ts"
import { findLatestRetry } from "../../store/queries/retry.ts"
import type { Reader } from "../../store/Reader.ts"
import { executionIdOf } from "../../flow/roundIds.ts"

/**
 * The completion is not passed on, because the step that gave out its token may have run again. The retry then
 * waits for the reply to a new request, and would take this one for it.
 */
export const findSuccessor = async (reader: Reader, { runId, round, name }: Address): Promise<string | undefined> => {
  const run = await reader.run({ id: runId })
  const link = await findLatestRetry(reader.client, run ? { sourceNo: run.no } : { sourceId: runId })
  if (!link) return undefined
  const retry = await reader.run({ no: link.runNo })
  const isDoneIn = async (some: typeof run) =>
    some && (await findWait(reader.client, some.no, round ?? some.round, name))?.state === "done"
  // A callback that is sent twice loses nothing, as long as the retry has kept the first.
  return (await isDoneIn(run)) && (await isDoneIn(retry)) ? undefined : executionIdOf(link.runId, round ?? 0)
}
