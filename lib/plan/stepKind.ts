/** Tells the steps that come with Signalbox from the user's own. */

/** The name of each built-in action. These names are stored and enter step keys, so they never change. */
export const builtInActions = {
  timer: "system/sleep",
  signal: "system/wait-for",
  question: "system/human-task",
  /** Fails a poll after its last attempt. */
  pollExhausted: "system/poll-exhausted",
  /** Records the time, so that a replay sees the same one. */
  clockReading: "system/now",
  /** Records why an answer was refused. */
  answerRejection: "system/human-task/rejection"
} as const

export type StepKind = "user" | keyof typeof builtInActions

const kinds = new Map<string | undefined, StepKind>(
  Object.entries(builtInActions).map(([kind, name]) => [name, kind as StepKind])
)

/**
 * A declared action and a step of a run's history have this as their `kind`. Call it where there is only a name, as
 * in a stored plan. Any other name is the user's, even one such as "system/reboot".
 */
export const stepKindOf = (actionName: string | undefined): StepKind => kinds.get(actionName) ?? "user"
