/** The engine under a test, through its restarts. Calls take turns, and each ends with the engine settled. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import * as Supervisor from "effect/Supervisor"
import { Lifecycle } from "../engine/runtime/Lifecycle.ts"
import { LongestSleep } from "../engine/runtime/Timers.ts"
import { Database } from "../store/database/Database.ts"
import { isAnyItemTaken } from "../store/queue/items.ts"
import { Activity, closed } from "./Activity.ts"
import { deploymentOf } from "./deployment.ts"
import type { Ground } from "./ground.ts"
import { makeMortalEngine } from "./mortal.ts"

export type Flows = Layer.Layer<never, unknown>

const boot = async (services: Context.Context<Database>, flows: Flows, workspaces: string) => {
  const activity = new Activity(() => isAnyItemTaken(Context.get(services, Database).client))
  const watched = services.pipe(Context.add(Supervisor.Supervisor, activity), Context.add(LongestSleep, Infinity))
  const options = { isHosted: true, workspaces, intercept: activity.intercept, deployment: deploymentOf(flows) }
  const { runtime, crash } = makeMortalEngine(watched, flows, options)
  const load = async () => {
    const context = await runtime.context()
    await Effect.runPromise(Context.get(context, Lifecycle).checkNames)
    return context
  }
  const built = await load().catch(async (error: unknown) => {
    await runtime.dispose()
    throw error
  })
  activity.noteBackground()
  await runtime.runPromise(Context.get(built, Lifecycle).begin(built))
  await activity.settle()
  return { runtime, activity, crash }
}

export class Stage {
  #engine: Awaited<ReturnType<typeof boot>> | undefined
  #last: Promise<unknown> = Promise.resolve()
  #isClosed = false

  constructor(
    readonly ground: Ground,
    readonly services: Context.Context<Database>,
    readonly workspaces: string
  ) {}

  /** Runs an effect with the services of the engine and its flows. */
  run<A, E, R>(effect: Effect.Effect<A, E, R>): Promise<A> {
    return this.#inTurn(async () => {
      const { runtime, activity } = this.#running()
      await activity.settle()
      const fiber = runtime.runFork(effect as Effect.Effect<A, E>)
      await activity.settle()
      const exit = fiber.pollUnsafe()
      if (exit) return Effect.runPromise(exit)
      fiber.interruptUnsafe()
      throw new Error("The effect waits for something that only a later call could bring, such as an answer or a time.")
    })
  }

  /** Waits for the steps that were taken to hang, and may only be slow. */
  awaitSlowSteps(): Promise<void> {
    return this.#inTurn(() => this.#running().activity.settle(true))
  }

  /** The clock stops at each time that something waits for, until all that follows from it has happened. */
  skip(millis: number): Promise<void> {
    return this.#inTurn(async () => {
      const { activity } = this.#running()
      const end = this.ground.now() + millis
      await activity.settle()
      while (this.ground.now() < end) {
        await this.ground.setTime(Math.min(this.ground.nextWake() ?? end, end))
        await activity.settle()
      }
    })
  }

  /** Kills the engine if there is one, and starts another after this long. */
  boot(flows: Flows, downtimeMillis: number): Promise<void> {
    return this.#inTurn(async () => {
      await this.#kill()
      await this.ground.advance(downtimeMillis)
      const engine = await boot(this.services, flows, this.workspaces)
      this.#engine = engine
      if (this.#isClosed) await this.#kill()
    })
  }

  /** It waits for no turn, so it also ends a call that a step is holding up. */
  async close(): Promise<void> {
    this.#isClosed = true
    await this.#kill()
    await this.ground.close()
  }

  async #kill(): Promise<void> {
    const engine = this.#engine
    this.#engine = undefined
    engine?.activity.end()
    await engine?.crash()
  }

  #running() {
    if (!this.#engine) throw new Error("The test engine is not running, because its last restart failed.")
    return this.#engine
  }

  #inTurn<A>(call: () => Promise<A>): Promise<A> {
    const called = this.#last.then(() => (this.#isClosed ? Promise.reject(closed()) : call()))
    this.#last = called.catch(() => undefined)
    return called
  }
}
