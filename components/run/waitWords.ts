import type { Span } from "../../lib/api/client.ts"
import { actionName, humanize } from "../text/words.ts"

/** What a wait is for, in words that can follow "Waiting for". */
export const awaitedThing = ({ reason, subject }: Pick<Span, "reason" | "subject">): string => {
  switch (reason) {
    case "approval":
      return subject ? `an answer to “${humanize(subject)}”` : "an answer"
    case "event":
      return subject ? `the signal “${subject}”` : "a signal"
    case "timer":
      return "a timer"
    case "child":
      return subject ? `the child run “${actionName(subject)}”` : "a child run"
    case "retry":
      return subject ? `the next try of “${actionName(subject)}”` : "the next try"
    case "queue":
      return "a worker to take its job from a queue"
    case "failure":
      return subject ? `a resume after “${actionName(subject)}” failed` : "a resume after a failure"
    case "evidence":
      return "a resume after a damaged record"
    case "not_registered":
      return "its code to be loaded"
    case "no_worker":
      return "a worker that can go on with it"
    default:
      return reason ? `“${reason}”` : "something outside"
  }
}
