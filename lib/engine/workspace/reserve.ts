/**
 * Avoids a deadlock. Say a sealed, keyed step holds its key's lock and waits for the workspace, while the step that has
 * the workspace dispatches the same key. Neither could go on, so such a step takes its turn before the lock.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { FlowInstance } from "../../flow/FlowRuntime/instance.ts"
import type { FlowRuntime } from "../../flow/FlowRuntime/port.ts"
import { CurrentRound, isSuccess } from "../runtime/round/Round.ts"
import { type Dispatch, identify } from "../runtime/step/identify.ts"
import { type Turn, withTurn } from "./Turns.ts"
import type { Workspaces } from "./Workspaces.ts"

type Runtime = FlowRuntime["Service"]

export const Reserved = Context.Reference<{ readonly key: string; readonly turn: Turn } | undefined>(
  "signalbox/Workspace/Reserved",
  { defaultValue: () => undefined }
)

export const reservingTurns =
  (workspaces: Workspaces, locate: (dispatch: Dispatch) => Effect.Effect<string>) =>
  (runtime: Runtime): Runtime => ({
    ...runtime,
    actionExecute: (action, attempt) => {
      const dispatched = runtime.actionExecute(action, attempt)
      if (!action.fileBoundary || action.tier !== "sealed" || action.idempotencyKey === undefined) return dispatched
      return Effect.gen(function* () {
        const services = yield* Effect.context<FlowInstance>()
        const round = Context.get(services, CurrentRound)
        if (!round || round.isOver || round.isHalted) return yield* dispatched
        const dispatch = identify(round, action, attempt, services)
        if (isSuccess(round.history.steps.get(dispatch.key)?.attempts.at(-1))) return yield* dispatched
        // The attempt will meet the same fault, and record it.
        const located = yield* Effect.exit(locate(dispatch))
        if (Exit.isFailure(located)) return yield* dispatched
        const join = () => workspaces.joinFor(located.value, dispatch)
        return yield* withTurn(join, (turn) => Effect.provideService(dispatched, Reserved, { key: dispatch.key, turn }))
      })
    }
  })
