/** The flows that this process can drive. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { decodeJson } from "../../../flow/codec.ts"
import type * as Flow from "../../../flow/Flow/model.ts"
import { describeSharedName, isSameFlow } from "../../../flow/sharedNames.ts"
import type { Reader } from "../../../store/Reader.ts"
import { parseInput } from "../../../store/records.ts"
import { Edition, type Registration } from "./Edition.ts"

export type { Registration }

/** When the engine that loaded this code started. */
export const loadedAt = (code: string): number => Number(/@([\d.]+)\//.exec(code)?.[1] ?? 0)

export class Registry {
  current: Edition
  readonly #merged = new WeakMap<Registration, Context.Context<never>>()
  #version = 0

  /** `engine` is an id and a time of starting. */
  constructor(
    readonly engine: `${string}@${number}`,
    beneath: Context.Context<never>,
    readonly onChange: () => void,
    readonly deployment: string | undefined
  ) {
    this.current = new Edition(beneath)
  }

  /** The services that a flow gets unless it has its own. */
  get beneath(): Context.Context<never> {
    return this.current.beneath
  }

  set beneath(services: Context.Context<never>) {
    this.current.beneath = services
  }

  /** Names the code that is loaded now. No other process, and no other state of this one, has the same name. */
  get code(): string {
    return `${this.engine}/${this.#version}`
  }

  /** Names an edition's code by what it says, and so stays the same through a restart. */
  fingerprintOf(edition: Edition = this.current): string {
    const named = () =>
      [...edition.flows.keys()].flatMap((tag) => edition.get(tag) ?? []).filter(({ implied }) => !implied)
    return edition.fingerprint.of(named, this.deployment)
  }

  changed(): void {
    this.current.fingerprint.refresh()
    this.#version++
    this.onChange()
  }

  /** Puts `edition` in the place of all the code there is, and gives that. */
  replace(edition: Edition): Edition {
    const old = this.current
    old.isRetired = true
    this.current = edition
    edition.begun.openUnsafe()
    this.changed()
    return old
  }

  /** Gives the way to take the registration back. Throws if another flow is registered under the same name. */
  add(registration: Registration): () => void {
    const { edition, flow, implied } = registration
    const others = () => (edition.flows.get(flow._tag) ?? []).filter((other) => other !== registration)
    const rival = implied ? undefined : others().find((other) => !other.implied && !isSameFlow(other.flow, flow))
    if (rival) throw new Error(describeSharedName("flow", flow._tag, rival.flow, flow))
    edition.flows.set(flow._tag, implied ? [registration, ...others()] : [...others(), registration])
    if (!implied && edition === this.current) this.changed()
    return () => {
      edition.flows.set(flow._tag, others())
      if (edition === this.current) this.#version++
    }
  }

  get(tag: string): Registration | undefined {
    return this.current.get(tag)
  }

  named(): ReadonlyArray<Flow.Any> {
    return [...this.current.flows.keys()].flatMap((tag) => {
      const registration = this.get(tag)
      return registration && !registration.implied ? [registration.flow] : []
    })
  }

  servicesOf(registration: Registration): Context.Context<never> {
    const known = this.#merged.get(registration)
    if (known) return known
    const { mapUnsafe } = Context.merge(registration.edition.beneath, registration.services)
    // By default a context is copied whole after eight additions, and a step makes about a dozen.
    const services = Context.makeUnsafe(mapUnsafe, { maxDepth: 20 })
    this.#merged.set(registration, services)
    return services
  }

  /** A flow that was only met in a plan is found again by building the plan that led to it. */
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

    const opening = await reader.opening(sourceNo, sourceRound)
    const source = await this.find(opening.flow, sourceNo, reader)
    if (source?.discover) {
      const discovery = Effect.flatMap(
        decodeJson(source.flow.payloadSchema, parseInput(opening.payload)),
        source.discover
      )
      await Effect.runPromiseExitWith(this.servicesOf(source))(discovery)
    }
    return this.get(tag)
  }
}
