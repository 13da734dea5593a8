/** What it takes to read a run and replay it on the loaded code. Nothing in it writes. */
import type * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import type { Reader } from "../../store/Reader.ts"
import type { ClusterView } from "../cluster/Cluster.ts"
import type { Registry } from "./code/Registry.ts"

export interface Environment {
  readonly reader: Reader
  readonly registry: Registry
  readonly cluster: ClusterView
  readonly workspaces: {
    /** Why a run's files cannot be reached from this worker, if they cannot. */
    readonly whyUnreachable: (files: string) => Promise<string | undefined>
    readonly home: { readonly pathOf: (name: string) => Promise<string> }
  }
  /** This engine's id in the table of workers, and the `owner` of the runs that it claims. */
  readonly workerId: string
  readonly now: () => number
  /** Those that the engine was built over, such as the clock and the logger. */
  readonly services: Context.Context<never>
  /** How long an interrupted irreversible step may take to finish. */
  readonly gracePeriod: Duration.Input
}
