/**
 * A step that hangs until its timeout or a cancel would keep a test from ever skipping time or cancelling. It looks
 * like one that is only slow, so real time has to tell them apart.
 */
import * as Context from "effect/Context"
import type * as Fiber from "effect/Fiber"
import { CurrentStep } from "../engine/runtime/round/RunningStep.ts"
import { hasReadSignal } from "../flow/Action/Step.ts"
import { FlowInstance } from "../flow/FlowRuntime/instance.ts"

/** How often, in real time, a step that may be hanging is looked at. */
export const lookEveryMillis = 50

/** How long such a step may wait on something real, such as a socket, before the test may go on. */
const patienceMillis = 1_000

/** The process has these open whatever its steps do. */
const ambient = new Set(["Immediate", "MessagePort", "PipeWrap", "TTYWrap"])

/** No timer, socket, file or child process is pending, so only the test can settle a promise. */
const isProcessIdle = () => process.getActiveResourcesInfo().every((resource) => ambient.has(resource))

const hasTimeout = (fiber: Fiber.Fiber<unknown, unknown>) => {
  for (let step = fiber.getRef(CurrentStep); step; step = step.enclosing) if (step.hasTimeout) return true
  return false
}

/** Whether the fiber works for a step that the test could stop. */
export const mayHang = (fiber: Fiber.Fiber<unknown, unknown>): boolean =>
  hasTimeout(fiber) || hasReadSignal(Context.getOrUndefined(fiber.context, FlowInstance))

/** Whether the fibers that `mayHang` do, once nothing has happened for this long. */
export const areHanging = (silentMillis: number): boolean => silentMillis >= patienceMillis || isProcessIdle()
