/** One database and one test clock, on which engines are started, stopped and crashed in turn. */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import { onTestFinished } from "vitest"
import { Database, layerDatabase } from "../../store/database/Database.ts"
import { isPostgres } from "../../store/database/dialect.ts"
import { borrowDatabase } from "../../store/database/test-support/borrowed.ts"
import { scratch } from "../../store/database/test-support/databases.ts"
import { foldHistory } from "../../store/history.ts"
import { Reader } from "../../store/Reader.ts"
import type { Commit } from "../../store/write/commit.ts"
import { openGround } from "../../testing/ground.ts"
import { makeMortalEngine } from "../../testing/mortal.ts"
import type { Tuning } from "../layer.ts"
import type { Observer } from "../runtime/Observer.ts"
import { controlOf } from "./control.ts"

export const operator = { actor: "operator@example.com" }

export interface StartOptions extends Tuning {
  /** Behave as `Engine.layer` does, with no host to say when all code is loaded. */
  readonly unhosted?: boolean
  readonly observer?: Observer
  readonly deployment?: string
  readonly intercept?: (commit: Commit) => Commit
}

export { epoch } from "../../testing/ground.ts"

/** `database` is a URL. Without one it is in memory, or in an empty schema when the suite runs on PostgreSQL. */
export const makeWorld = async (database?: string, workspaces?: string) => {
  const home = workspaces ?? scratch()
  const ground = await openGround(database ? layerDatabase(database) : borrowDatabase())
  const { client } = Context.get(ground.services, Database)
  const stops: Array<() => Promise<void>> = []
  const close = async () => {
    for (const stop of stops.splice(0)) await stop()
    await ground.close()
  }
  onTestFinished(close)

  const runRow = (id: string) => client.run.findUniqueOrThrow({ where: { id } })

  const start = async <Provided, E, R>(flows: Layer.Layer<Provided, E, R>, options: StartOptions = {}) => {
    const { runtime, crash } = makeMortalEngine(ground.services, flows as Layer.Layer<Provided, E>, {
      workspaces: home,
      ...options,
      isHosted: !options.unhosted
    })
    let own: Array<string> = []
    const stop = async () => {
      await runtime.dispose()
      // In place of waiting for its heartbeat to stop.
      for (const id of isPostgres(client) ? own.splice(0) : []) await client.worker.deleteMany({ where: { id } })
    }
    stops.push(stop)
    const workers = async () => (await client.worker.findMany()).map(({ id }) => id)
    const others = await workers()
    const services = await runtime.context()
    own = (await workers()).filter((id) => !others.includes(id))
    const control = controlOf(services)
    if (!options.unhosted) await runtime.runPromise(control.begin(services))

    /** Resolves with the first truthy answer, asking again after each commit. */
    const until = async <A>(ask: () => Promise<A> | A): Promise<NonNullable<A>> => {
      let wake: (() => void) | undefined
      const unwatch = control.watch(() => wake?.())
      try {
        while (true) {
          const changed = new Promise<void>((resolve) => (wake = resolve))
          const answer = await ask()
          if (answer) return answer
          await changed
        }
      } finally {
        unwatch()
      }
    }

    /** The run, once it has one of these statuses and no driver. */
    const reaches = (id: string, ...statuses: ReadonlyArray<string>) =>
      until(async () => {
        const run = await client.run.findUnique({ where: { id } })
        return run && statuses.includes(run.status) && run.owner === null ? run : undefined
      })

    return {
      control,
      until,
      reaches,
      run: <A, E2, R2>(effect: Effect.Effect<A, E2, R2>) => runtime.runPromise(effect as Effect.Effect<A, E2>),
      exit: <A, E2, R2>(effect: Effect.Effect<A, E2, R2>) => runtime.runPromiseExit(effect as Effect.Effect<A, E2>),
      /** The run, once it has ended or parked. */
      rests: (id: string) => reaches(id, "suspended", "quarantined", "completed", "failed", "cancelled"),
      stop,
      /** Stops as `kill -9` would: nothing more is written. */
      crash: async () => {
        await crash()
        await stop()
      }
    }
  }

  return {
    client,
    start,
    close,
    runRow,
    advance: ground.advance,
    /** The waits that the run shows. */
    waits: async (id: string) => {
      const where = { runNo: (await runRow(id)).no, state: "open", reason: { not: null } }
      const waits = await client.wait.findMany({ where, orderBy: { id: "asc" } })
      return waits.map((wait) => ({ ...wait, detail: JSON.parse(wait.detail ?? "{}") }))
    },
    quarantines: async (id: string) => {
      const causes = await client.quarantine.findMany({
        where: { runNo: (await runRow(id)).no },
        orderBy: { cause: "asc" }
      })
      return causes.map(({ cause, detail }) => ({ cause, ...JSON.parse(detail) }))
    },
    history: async (id: string, round?: number) => {
      const run = await runRow(id)
      const { rows, plans } = await new Reader(client).round(run.no, round ?? run.round)
      return foldHistory(rows, plans)
    }
  }
}

export type World = Awaited<ReturnType<typeof makeWorld>>
export type Running = Awaited<ReturnType<World["start"]>>
