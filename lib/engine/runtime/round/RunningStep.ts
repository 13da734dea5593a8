/** The step whose body is running, as the code that it calls finds it. */
import * as Context from "effect/Context"
import type * as Fiber from "effect/Fiber"

export interface RunningStep {
  readonly key: string
  readonly attempt: number
  /** Which try of the `Action.retry` blocks around it dispatched it. The first has none. */
  readonly pass: string | undefined
  readonly enclosing: RunningStep | undefined
  readonly nodeId: string | undefined
  /** It, or a step around it, is irreversible and has no key, and so cannot be suspended and entered again. */
  readonly mustFinish: boolean
  readonly hasTimeout: boolean
  /** When the last of the waits that the body has read was completed. */
  waitedFor?: readonly [at: number, rank: number] | undefined
  /** The keys of the recorded steps inside it that its body has not reached this time. */
  readonly unreached: Set<string> | undefined
  fiber?: Fiber.Fiber<unknown, unknown>
  /** It had suspended, and is being entered again. */
  readonly isReentry: boolean
  /** The defect with which the engine has stopped its body. */
  refusal?: Error
  /** The engine has stopped its body, to enter it again in the next drive. */
  startsOver?: true
  usesFiles?: true
}

export const CurrentStep = Context.Reference<RunningStep | undefined>("signalbox/CurrentStep", {
  defaultValue: () => undefined
})
