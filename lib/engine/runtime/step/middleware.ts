/** The hook through which workspaces and the cache wrap an attempt, so that the runtime need not import them. */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import type * as Types from "effect/Types"
import type { OutcomeData } from "../../../store/entries.ts"
import type { Attempt } from "../../../store/history.ts"
import type { Dispatch } from "./identify.ts"

export type Outcome = Extract<Attempt, { state: "outcome" }>

/** An action's body, giving its exit in JSON form. */
export type Body = Effect.Effect<Exit.Exit<unknown, unknown>>

export type AttemptNotes = Types.Mutable<Pick<OutcomeData, "snapshot" | "strayWrites" | "cached" | "exitMasks">>

export interface AttemptWrapper {
  /** May change the body's exit, or give one without running it. */
  readonly around: (body: Body) => Body
  /** Extra fields for the attempt's journal entries. They are read again when the attempt ends. */
  readonly notes: AttemptNotes
  /** The workspace, if the attempt has its turn in one. */
  readonly directory?: string
}

/** Records the attempt's start, runs its wrapped body, and records its outcome. */
export type RunAttempt = (wrapper: AttemptWrapper) => Effect.Effect<Outcome | undefined>

export type Middleware = (dispatch: Dispatch, attempt: number, run: RunAttempt) => Effect.Effect<Outcome | undefined>

export const noWrapper = (): AttemptWrapper => ({ around: (body) => body, notes: {} })

export const CurrentMiddleware = Context.Reference<Middleware>("signalbox/CurrentMiddleware", {
  defaultValue: () => (_dispatch, _attempt, run) => run(noWrapper())
})

export const usesWorkspace = ({ action }: Dispatch): boolean =>
  action.tier === "compensable" || action.fileBoundary !== undefined

/** Only the user's sealed actions with a key. The result of a sleep or a question is of no use to another run. */
export const isCacheable = ({ action, scope }: Dispatch): boolean => scope === undefined && action.kind === "user"
