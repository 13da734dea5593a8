/** A machine's clock, set by the database's, so that a time which one worker writes means the same to every other. */
import type * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"

export class DatabaseClock {
  #skew = 0
  readonly clock: Clock.Clock

  constructor(own: Clock.Clock) {
    const millis = () => own.currentTimeMillisUnsafe() + this.#skew
    const nanos = () => own.currentTimeNanosUnsafe() + BigInt(this.#skew) * 1_000_000n
    this.clock = {
      // A test clock has further methods, which must still reach it.
      ...(own as object),
      currentTimeMillisUnsafe: millis,
      currentTimeMillis: Effect.sync(millis),
      currentTimeNanosUnsafe: nanos,
      currentTimeNanos: Effect.sync(nanos),
      monotonicTimeNanosUnsafe: () => own.monotonicTimeNanosUnsafe(),
      monotonicTimeNanos: own.monotonicTimeNanos,
      sleep: (duration) => own.sleep(duration)
    }
  }

  /** The database's time was read at some moment of `read`. The clock moves only as far as that proves it wrong. */
  async setBy<A extends { readonly now: number }>(read: () => Promise<A>): Promise<A> {
    const before = Date.now()
    const result = await read()
    const [least, most] = [Math.floor(result.now) - Date.now() - 1, Math.ceil(result.now) - before]
    this.#skew = Math.min(Math.max(this.#skew, least), most)
    return result
  }
}
