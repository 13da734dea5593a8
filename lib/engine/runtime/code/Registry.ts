/** The flows that this process can drive. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { memoize } from "effect/Function"
import * as Latch from "effect/Latch"
import type * as Scope from "effect/Scope"
import { decodeJson } from "../../../flow/codec.ts"
import type * as Flow from "../../../flow/Flow/model.ts"
import type { RegisterOptions } from "../../../flow/FlowRuntime/port.ts"
import { describeSharedName, isSameFlow } from "../../../flow/sharedNames.ts"
import type { Reader } from "../../../store/Reader.ts"
import { parseInput } from "../../../store/records.ts"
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

/** When the engine that loaded this code started. */
export const loadedAt = (code: string): number => Number(/@([\d.]+)\//.exec(code)?.[1] ?? 0)

export class Registry {
  current: LoadedCode
  #version = 0

  /** `engine` is an id and a time of starting. */
  constructor(
    readonly engine: `${string}@${number}`,
    baseServices: Context.Context<never>,
    readonly onChange: () => void,
    readonly deployment: string | undefined
  ) {
    this.current = new LoadedCode(baseServices)
  }

  addBaseServices(services: Context.Context<never>): void {
    this.current.baseServices = Context.merge(this.current.baseServices, services)
  }

  /** Names the code that is loaded now. No other process, and no other state of this one, has the same name. */
  get code(): string {
    return `${this.engine}/${this.#version}`
  }

  /** Unlike `code`, this stays the same through a restart. */
  fingerprintOf(loadedCode: LoadedCode = this.current): string {
    return loadedCode.fingerprint.of(() => loadedCode.named(), this.deployment)
  }

  changed(): void {
    this.current.fingerprint.refresh()
    this.#version++
    this.onChange()
  }

  /** Swaps in the code of a reload, and returns the old code. */
  replace(loadedCode: LoadedCode): LoadedCode {
    const old = this.current
    old.isRetired = true
    this.current = loadedCode
    loadedCode.begun.openUnsafe()
    this.changed()
    return old
  }

  /** Returns a function that removes the registration. Throws if another flow has the same name. */
  add(registration: Registration): () => void {
    const { loadedCode, flow, implied } = registration
    const others = () => (loadedCode.flows.get(flow._tag) ?? []).filter((other) => other !== registration)
    const rival = implied ? undefined : others().find((other) => !other.implied && !isSameFlow(other.flow, flow))
    if (rival) throw new Error(describeSharedName("flow", flow._tag, rival.flow, flow))
    loadedCode.flows.set(flow._tag, implied ? [registration, ...others()] : [...others(), registration])
    if (!implied && loadedCode === this.current) this.changed()
    return () => {
      loadedCode.flows.set(flow._tag, others())
      if (loadedCode === this.current) this.#version++
    }
  }

  get(tag: string): Registration | undefined {
    return this.current.get(tag)
  }

  named(): ReadonlyArray<Flow.Any> {
    return this.current.named().map(({ flow }) => flow)
  }

  readonly servicesOf = memoize(({ loadedCode, services }: Registration): Context.Context<never> => {
    const { mapUnsafe } = Context.merge(loadedCode.baseServices, services)
    // By default a context is copied whole after eight additions, and a step makes about a dozen.
    return Context.makeUnsafe(mapUnsafe, { maxDepth: 20 })
  })

  /** A child flow that the user never registered is found by building the plan of the round that called it. */
  async find(tag: string, runNo: number, reader: Reader): Promise<Registration | undefined> {
    if (this.get(tag)) return this.get(tag)
    const round = await reader.firstRoundOn(runNo, tag)
    const run = round === 0 ? await reader.parentOf(runNo) : undefined
    const [sourceNo, sourceRound] = run ? [run.parentNo, run.parentRound] : [runNo, round - 1]
    if (sourceNo === null || sourceRound === null) {
      // The retry of a child has no parent of its own.
      const retried = await reader.retriedBy(runNo)
      return retried === undefined ? undefined : this.find(tag, retried, reader)
    }
    if (run && !(await reader.run({ no: sourceNo }))) return undefined

    const starter = await reader.opening(sourceNo, sourceRound)
    // An undo is part of the plan of the round that it undoes.
    const opening = starter.undoing ? await reader.opening(sourceNo, starter.undoing.round) : starter
    const source = await this.find(opening.flow, sourceNo, reader)
    if (source?.discover) {
      const payload = decodeJson(source.flow.payloadSchema, parseInput(opening.payload))
      await Effect.runPromiseExitWith(this.servicesOf(source))(Effect.flatMap(payload, source.discover))
    }
    return this.get(tag)
  }
}
