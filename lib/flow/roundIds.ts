/** Each round has an execution id. The first has the run's own, and the later ones spell out where they belong. */

export const executionIdOf = (runId: string, round: number): string => (round === 0 ? runId : `round:${round}:${runId}`)

/** A run's own id names no round, and so reaches whichever is current. */
export const parseExecutionId = (
  executionId: string
): { readonly runId: string; readonly round: number | undefined } => {
  const [, round, runId] = /^round:([1-9]\d*):(.+)$/s.exec(executionId) ?? []
  return runId === undefined ? { runId: executionId, round: undefined } : { runId, round: Number(round) }
}
