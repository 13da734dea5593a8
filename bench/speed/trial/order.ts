/** A trial's process: what it is told to do, and how it answers. */
import { type Figures, medians } from "./measure.ts"
import { type Compared, type Contender, warmUp, workloads } from "./workloads.ts"

export interface Order {
  /** A `file:` or `postgres:` URL. For Restate, a directory. */
  readonly database: string
  readonly workloads: ReadonlyArray<string>
  /** How often each workload is run in this one process. */
  readonly repeat: number
}

export const order = JSON.parse(process.argv[2]!) as Order

// Without these, neither a signal nor the loss of the parent would run the exit handlers that stop servers.
for (const event of ["SIGINT", "SIGTERM", "disconnect"]) process.on(event, () => process.exit(1))

export const reply = (figures: Figures): void => void process.send!(figures, () => process.exit(0))

/** Runs each workload of the order, and replies with the medians. */
export const carryOut = async (run: (workload: string) => Promise<Figures>): Promise<void> => {
  const results = []
  for (const workload of order.workloads) {
    for (let done = 0; done < order.repeat; done++) results.push(await run(workload))
  }
  reply(medians(results))
}

export const compete = async (engine: Contender): Promise<void> => {
  await warmUp(engine)
  await carryOut((workload) => workloads[workload as Compared](engine))
}
