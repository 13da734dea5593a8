import { useQuery } from "@tanstack/react-query"
import type { Run, RunValues } from "../../lib/api/client.ts"
import { hasEnded } from "../runs/status.ts"
import { runQueries } from "./queries.ts"

/** What to say in place of a value that a brief reply left out. */
export const awaited = (error: Error | null) => (error ? `Could not load this value. ${error.message}` : "Loading…")

/** A run's payload and outcome, with those that were too large for its brief. */
export const useRunValues = (run: Run): RunValues => {
  const { data, error } = useQuery({ ...runQueries.values(run.id, hasEnded(run)), enabled: run.abridged === true })
  if (!run.abridged) return run
  if (data) return data
  return {
    ...run,
    ...(run.payloadOmitted && { payloadOmitted: awaited(error) }),
    ...(run.outcomeOmitted && { outcomeOmitted: awaited(error) })
  }
}
