import type { QuarantineCause } from "../entries.ts"

export interface LiftedAlone {
  readonly lifted: QuarantineCause
  readonly remains: QuarantineCause
  /** For the preview. */
  readonly message: string
}

const needOwnResume = ["operator", "may_repeat", "evidence_corrupt", "crash_loop"] as const

/** The one cause that a resume clears, where another of the run's causes needs a resume of its own. */
export const liftedAlone = (causes: Pick<ReadonlySet<string>, "has">): LiftedAlone | undefined => {
  // Restored runs are resumed in bulk, which must not also free those that were held before the backup.
  const earlier = causes.has("restored") ? needOwnResume.find((cause) => causes.has(cause)) : undefined
  if (earlier) {
    const message =
      "This lifts only the hold from the restore. The run was held before that, and takes a second resume."
    return { lifted: "restored", remains: earlier, message }
  }
  if (!causes.has("operator") || !causes.has("evidence_corrupt")) return undefined
  // Accepting damage cannot be taken back.
  const message = "This lifts only the hold that a person put on it. Accepting the damage takes a second resume."
  return { lifted: "operator", remains: "evidence_corrupt", message }
}
