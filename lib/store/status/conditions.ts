/** What statements ask of a run's status. */

/** The right side of an `IN`. */
export const ended = "('completed', 'failed', 'cancelled')"
