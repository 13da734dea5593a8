/** The responses to each class of fault, in the order in which they are spent. */
import type { Fault } from "./Fault.ts"

/** How far the responses to one piece of work have gone. */
export interface State {
  readonly attempt: number
  readonly seatsLeft: number
  readonly parksLeft: number
  readonly replans: number
  readonly veryHard: boolean
}

/** What to do about a fault. */
export type Response = "retry" | "backup" | "park" | "replan" | "very_hard" | "help" | "close" | "stop"

const maxAttempts = 3
const maxReplans = 2

/** The next response to a fault, given those already spent. */
export const respond = (fault: Fault, state: State): Response => {
  switch (fault.class) {
    case "wait":
      if (state.seatsLeft > 0) return "backup"
      return state.parksLeft > 0 ? "park" : "stop"
    case "dependency":
      if (state.seatsLeft > 0) return "backup"
      return state.attempt < maxAttempts ? "retry" : "stop"
    case "infra":
      return state.attempt < maxAttempts ? "retry" : "park"
    case "factory":
      if (state.replans < maxReplans) return "replan"
      return state.veryHard ? "help" : "very_hard"
    case "user":
      return fault.tag === "coding/Error/declined" ? "close" : "help"
    case "policy":
    case "bug":
      return "stop"
  }
}
