/** What every part of the benchmark needs: the flags, empty databases, and a process for each trial. */
import { fork } from "node:child_process"
import { once } from "node:events"
import { join } from "node:path"
import type { Options } from "./options.ts"
import { type Store, Stores } from "./Stores.ts"
import type { Figures } from "./trial/measure.ts"
import type { Order } from "./trial/order.ts"

export const signalboxTrial = "speed/signalbox/trial.ts"

export class Bench {
  readonly stores = new Stores()

  constructor(readonly options: Options) {}

  /** Those of these workloads that were asked for. */
  chosen<Name extends string>(names: ReadonlyArray<Name>): ReadonlyArray<Name> {
    return names.filter((name) => this.options.workloads.some((workload) => workload === name))
  }

  /** Runs a script beneath bench/ on this Node, which strips its types itself. */
  async trial(script: string, store: Store, workloads: ReadonlyArray<string>): Promise<Figures> {
    const { repeat, profiles } = this.options
    const order: Order = { database: store.url, workloads, repeat }
    const child = fork(join(import.meta.dirname, "..", script), [JSON.stringify(order)], {
      cwd: this.stores.directory,
      execArgv: ["--expose-gc", "--no-warnings", ...(profiles ? ["--cpu-prof", "--cpu-prof-dir", profiles] : [])],
      stdio: ["ignore", 2, 2, "ipc"],
      timeout: 900_000
    })
    let figures: Figures | undefined
    child.on("message", (message) => (figures = message as Figures))
    await once(child, "close")
    if (figures === undefined) throw new Error(`${script} failed on ${store.kind}`)
    return figures
  }
}
