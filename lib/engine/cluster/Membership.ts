/** Keeps this worker known as alive, brings it back if it was taken for dead, and takes over from those that are. */
import * as Effect from "effect/Effect"
import { Presence } from "../../store/fleet/Presence.ts"
import { dismiss } from "../../store/fleet/workers.ts"
import type { Core } from "../runtime/Core.ts"
import type { Fleet } from "./Fleet.ts"
import { describeSelf } from "./self.ts"
import { inTurn, repeat } from "./tasks.ts"

const beatMillis = 2_000
/** After an outage every heartbeat has stopped. Each worker gets this long to come back before another acts on that. */
const steadyMillis = 4_000

export class Membership {
  /** Told that this worker was taken for dead, and has joined again. */
  onRejoin: (() => void) | undefined
  readonly #core: Core
  readonly #presence: Presence
  #lastBeat = -Infinity
  #steadySince = Infinity
  #renewing: Promise<void> | undefined
  #hasLeft = false
  #stopBeating: (() => Promise<void>) | undefined

  constructor(readonly fleet: Fleet) {
    this.#core = fleet.core
    this.#presence = new Presence(fleet.boss, fleet.client, fleet.server.session)
  }

  async join(): Promise<void> {
    await this.#presence.renew(describeSelf(this.#core))
    this.#noteBeat()
    this.#stopBeating = repeat(beatMillis, async () => {
      if (!(await this.#presence.beat())) await this.#renew()
      this.#noteBeat()
    })
  }

  readonly report = inTurn(async () => {
    if (!(await this.#presence.report(describeSelf(this.#core)))) await this.#renew()
  })

  async inherit(): Promise<void> {
    const { writer, now } = this.#core
    const moment = performance.now()
    if (moment - this.#steadySince < steadyMillis || moment - this.#lastBeat > 2 * beatMillis) return
    await this.#presence.inherit((job) => writer.command(dismiss(job, now())))
  }

  /** Gives up whatever it still holds, so that nobody has to wait for its heartbeat to stop. */
  async leave(): Promise<void> {
    const { writer, now } = this.#core
    await this.close()
    if (this.#presence.job === null) return
    await writer.command(dismiss(this.#presence.job, now()))
    await this.#presence.leave()
  }

  async close(): Promise<void> {
    this.#hasLeft = true
    await this.#stopBeating?.()
    await this.#renewing?.catch(() => undefined)
  }

  #noteBeat(): void {
    const moment = performance.now()
    if (moment - this.#lastBeat > 2.5 * beatMillis) this.#steadySince = moment
    this.#lastBeat = moment
  }

  #renew(): Promise<void> | undefined {
    const core = this.#core
    const renew = async () => {
      // Those that begin once it is back hold good claims.
      const drives = [...core.scheduler.drives.values()]
      if (await this.#presence.renew(describeSelf(core))) return
      for (const drive of drives) drive.stop()
      core.heldScopes.clear()
      // A restore also removes every worker. It may have lost plans that were stored, and leaves claims to take back.
      core.reader.forgetStoredPlans()
      core.writer.command(dismiss(null, core.now())).catch(() => undefined)
      this.onRejoin?.()
      core.fork(Effect.logWarning("This worker was taken for dead, and its runs were taken over. It has joined again."))
      // Runs may have parked for want of it meanwhile.
      core.announceAndWake()
    }
    return this.#hasLeft ? undefined : (this.#renewing ??= renew().finally(() => (this.#renewing = undefined)))
  }
}
