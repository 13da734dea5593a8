/** The live workers, as this one last saw them. */
import type { Need } from "../../../store/cluster/RunDistributor.ts"
import { listWorkers, type WorkerRow } from "../../../store/cluster/workers.ts"
import type { PrismaClient } from "../../../store/database/Database.ts"
import { audience, type Peer } from "../audience.ts"
import { inTurn } from "./inTurn.ts"

const takesRuns = ({ draining, capacity }: WorkerRow) => !draining && capacity > 0

const toPeer = ({ id, flows, startedAt }: WorkerRow): Peer => ({
  id,
  flows: new Set(JSON.parse(flows) as ReadonlyArray<string>),
  startedAt
})

export class Peers {
  /** There was no other process on the database, not even one that takes no runs. */
  isAlone = false
  /** The digest of the workers at the last poll, if nothing has changed them here since. */
  roster: string | null | undefined
  #others: ReadonlyArray<WorkerRow> = []
  #all: ReadonlyArray<Peer> | undefined

  constructor(
    readonly client: PrismaClient,
    readonly owner: string,
    readonly describeSelf: () => WorkerRow,
    readonly onChange: () => void
  ) {}

  get all(): ReadonlyArray<Peer> {
    return (this.#all ??= [...this.#others, this.describeSelf()].filter(takesRuns).map(toPeer))
  }

  mayDrive(need: Need): boolean {
    return audience(this.all, need).some(({ id }) => id === this.owner)
  }

  /** Call it when this worker's own flows or state have changed. */
  changed(): void {
    this.#all = this.roster = undefined
    this.onChange()
  }

  readonly refresh = inTurn(async () => {
    const rest = (await listWorkers(this.client)).filter((row) => row.id !== this.owner)
    const wasAlone = this.isAlone
    this.isAlone = rest.length === 0
    const others = rest.filter(takesRuns)
    const [was, is] = [this.#others, others].map((rows) => JSON.stringify(rows.map(({ id, flows }) => [id, flows])))
    this.#others = others
    if (was !== is || wasAlone !== this.isAlone) this.changed()
  })
}
