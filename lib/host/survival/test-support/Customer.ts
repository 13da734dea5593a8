/** The client of a server that keeps dying. It starts orders, answers them, and settles what a kill left unknown. */
import { EventEmitter } from "node:events"
import { ApiError, type Client } from "../../../api/client.ts"
import { effectsOf, type Line } from "./outside.ts"

/** The most acknowledged orders that are unfinished at once. */
const openOrders = 40
const requestsAtOnce = 4

/** A request to a dead server has no reply. Any other refusal is a fault. */
const hasNoReply = (error: unknown) => error instanceof ApiError && error.status === 0

/** Emits `acknowledged` the moment that a start or an answer is. */
export class Customer extends EventEmitter {
  readonly started: Array<string> = []
  readonly answered: Array<{ order: string; value: string }> = []
  readonly decided = { happened: 0, didNotHappen: 0, crashLoops: 0 }
  #serial = 0

  constructor(
    readonly readOutside: () => ReadonlyArray<Line>,
    readonly isExcused = hasNoReply
  ) {
    super()
  }

  readonly unlessExcused = (error: unknown): void => {
    if (!this.isExcused(error)) throw error
  }

  /** A start that gets no reply is not sent again, which could hide its loss. */
  async start(api: Client): Promise<void> {
    const closings = this.readOutside().filter(({ step }) => step === "close")
    const closed = new Set(closings.map(({ order }) => order))
    const room = openOrders - this.started.filter((order) => !closed.has(order)).length
    await this.#each(Array.from({ length: Math.min(room, requestsAtOnce) }), async () => {
      const order = `order-${++this.#serial}`
      await api.startRun({ flow: "order", id: order, payload: { order } })
      this.started.push(order)
    })
  }

  /** No two answers are alike, so a question that came back cannot end with the answer that was lost. */
  async answer(api: Client): Promise<void> {
    const { items } = await api.listTasks({ limit: requestsAtOnce })
    await this.#each(items, async ({ id, runId }) => {
      const value = `answer-${++this.#serial}`
      await api.answer(id, value)
      this.answered.push({ order: runId!, value })
    })
  }

  async settle(api: Client, mayDecide = () => true): Promise<void> {
    for (const { id, parentId } of (await api.listRuns({ status: "quarantined" })).items) {
      const { quarantine, unknownSteps } = await api.getRun(id)
      for (const { key, action } of unknownSteps.filter(({ decidable }) => decidable)) {
        if (!mayDecide()) return
        const receipt = effectsOf(this.readOutside(), parentId ?? id, action)[0]?.receipt
        await api.decide(id, key, receipt ? { decision: "happened", result: receipt } : { decision: "did_not_happen" })
        this.decided[receipt ? "happened" : "didNotHappen"]++
      }
      // Five quick kills in a row can make a suspect of any run.
      if (quarantine?.cause === "crash_loop" && unknownSteps.length === 0) {
        await api.resume(id)
        this.decided.crashLoops++
      }
    }
  }

  async #each<A>(items: ReadonlyArray<A>, send: (item: A) => Promise<void>): Promise<void> {
    await Promise.all(items.map((item) => send(item).then(() => this.emit("acknowledged"), this.unlessExcused)))
  }
}
