/** Keeps this worker known as alive, brings it back if it was taken for dead, and takes over from those that are. */
import * as Effect from "effect/Effect"
import { backgroundLoop, realInterval } from "../../../background.ts"
import type { Heartbeat } from "../../../store/cluster/Heartbeat.ts"
import { removeWorker } from "../../../store/cluster/workers.ts"
import type { Writer } from "../../../store/write/Writer.ts"
import { type LocalWorker, onClose, starting } from "../Cluster.ts"
import { inTurn } from "./inTurn.ts"

const beatMillis = 2_000
/** After an outage every heartbeat has stopped. Each worker gets this long to come back before another acts on that. */
const steadyMillis = 4_000

export class Membership {
  #lastBeat = -Infinity
  #steadySince = Infinity
  #renewing: Promise<void> | undefined
  #hasLeft = false

  constructor(
    readonly heartbeat: Heartbeat,
    readonly writer: Writer,
    readonly worker: Pick<LocalWorker, "describe" | "drives" | "events" | "now">
  ) {}

  /** The worker is a member until the scope closes. */
  join() {
    return Effect.gen({ self: this }, function* () {
      // If leaving fails, the others take over when the heartbeat stops.
      yield* onClose(() => this.#leave().catch(() => undefined))
      yield* starting(() => this.heartbeat.renew(this.worker.describe()))
      this.#noteBeat()
      const beat = Effect.promise(async () => {
        if (!(await this.heartbeat.beat())) await this.#renew()
        this.#noteBeat()
      })
      const tick = yield* realInterval(beatMillis)
      yield* backgroundLoop("This worker's heartbeat", Effect.andThen(tick, Effect.uninterruptible(beat)))
    })
  }

  readonly report = inTurn(async () => {
    if (!(await this.heartbeat.report(this.worker.describe()))) await this.#renew()
  })

  async takeOverDeadWorkers(): Promise<void> {
    const moment = performance.now()
    if (moment - this.#steadySince < steadyMillis || moment - this.#lastBeat > 2 * beatMillis) return
    await this.heartbeat.takeOverDeadWorkers((job) => this.#removeWorker(job))
  }

  /** Gives up whatever it still holds, so that nobody has to wait for its heartbeat to stop. */
  async #leave(): Promise<void> {
    this.#hasLeft = true
    await this.#renewing?.catch(() => undefined)
    if (this.heartbeat.job === null) return
    await this.#removeWorker(this.heartbeat.job)
    await this.heartbeat.leave()
  }

  #removeWorker(job: string | null): Promise<void> {
    return this.writer.command(removeWorker(job, this.worker.now()))
  }

  #noteBeat(): void {
    const moment = performance.now()
    if (moment - this.#lastBeat > 2.5 * beatMillis) this.#steadySince = moment
    this.#lastBeat = moment
  }

  #renew(): Promise<void> | undefined {
    const { describe, drives, events } = this.worker
    const renew = async () => {
      // Only these are stale. Drives that begin once it is back hold good claims.
      const earlier = [...drives()]
      if (await this.heartbeat.renew(describe())) return
      for (const drive of earlier) drive.stop()
      // A restore also removes every worker, and leaves claims to take back.
      this.#removeWorker(null).catch(() => undefined)
      events.emit("rejoined")
      events.emit("mayServeMore")
    }
    return this.#hasLeft ? undefined : (this.#renewing ??= renew().finally(() => (this.#renewing = undefined)))
  }
}
