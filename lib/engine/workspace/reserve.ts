/**
 * Dispatches of one sealed, keyed step run one after another. If the first then waited for the workspace while a second
 * was dispatched by the step that has it, neither could go on. So such a step gets its turn in the workspace first.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { FlowInstance } from "../../flow/FlowRuntime/instance.ts"
import type { FlowRuntime } from "../../flow/FlowRuntime/port.ts"
import { type Dispatch, identify } from "../runtime/step/identify.ts"
import { CurrentRound } from "../runtime/round/Round.ts"
import { hasSucceeded } from "./Spells.ts"
import { awaitTurn, queueStep, type Seat, type Workspaces } from "./Workspaces.ts"

type Runtime = FlowRuntime["Service"]

export const Reserved = Context.Reference<{ readonly key: string; readonly seat: Seat } | undefined>(
  "signalbox/Workspace/Reserved",
  { defaultValue: () => undefined }
)

export const reservingSeats =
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
        if (hasSucceeded(round.history.steps.get(dispatch.key)?.attempts.at(-1))) return yield* dispatched
        // The attempt itself meets the same fault, and records it.
        const located = yield* Effect.exit(locate(dispatch))
        if (Exit.isFailure(located)) return yield* dispatched
        return yield* Effect.acquireUseRelease(
          Effect.sync(() => queueStep(workspaces, located.value, dispatch)),
          (seat) =>
            Effect.andThen(awaitTurn(seat), Effect.provideService(dispatched, Reserved, { key: dispatch.key, seat })),
          (seat) => Effect.sync(seat.leave)
        )
      })
    }
  })
