/** One build of the flows' Layer. An engine keeps the same one, unless its host reloads the flows. */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type * as Scope from "effect/Scope"
import type * as Flow from "../../../flow/Flow/model.ts"
import type { RegisterOptions } from "../../../flow/FlowRuntime/port.ts"
import { Fingerprint } from "./Fingerprint.ts"

export interface Registration extends RegisterOptions {
  readonly flow: Flow.Any
  readonly handler: (payload: unknown, executionId: string) => Effect.Effect<unknown, unknown>
  readonly services: Context.Context<never>
  readonly loadedCode: LoadedCode
}

export class LoadedCode {
  /** By tag. If a tag has several registrations, the last is used. */
  readonly flows = new Map<string, Array<Registration>>()
  /** Open once it has become the engine's code. */
  readonly begun = Latch.makeUnsafe(false)
  isRetired = false
  readonly fingerprint = new Fingerprint()
  /** The scopes of the rounds that its code has run in, and may have left finalizers in. */
  readonly scopes = new WeakSet<Scope.Scope>()
  /** Its queue workers that have an item, or are claiming one. */
  readonly busyQueueWorkers = new Set<Scope.Scope>()

  /** A flow gets the `baseServices` unless it provides its own. */
  constructor(public baseServices: Context.Context<never>) {}

  get(tag: string): Registration | undefined {
    return this.flows.get(tag)?.at(-1)
  }

  /** The flows that the user registered, without those that were only met in another's plan. */
  named(): ReadonlyArray<Registration> {
    return [...this.flows.keys()].flatMap((tag) => this.get(tag) ?? []).filter(({ implied }) => !implied)
  }
}

/** The build that the running code belongs to, if a reload loaded it. */
export const OwnLoadedCode = Context.Reference<LoadedCode | undefined>("signalbox/OwnLoadedCode", {
  defaultValue: () => undefined
})
