/** The names of our pg-boss queues. A queue comes after the one that takes its failed jobs. */
export const queues = {
  /** A job for each pending run. */
  ordinary: "runs",
  suspect: "suspect-runs",
  /** A job for each worker whose heartbeat has stopped. */
  dead: "dead-workers",
  /** A job for each worker, which that worker holds. */
  alive: "workers"
} as const
