/** What one load read, and whether any of it has changed since. */
import * as Effect from "effect/Effect"
import { statSync } from "node:fs"
import type { Tracker } from "../Tsconfigs.ts"

const lookEvery = "100 millis"

const stateOf = (path: string) => {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path)
    return `${ino} ${size} ${mtimeMs} ${ctimeMs}`
  } catch {
    return "missing"
  }
}

/**
 * It looks, rather than waits for events. That works alike for a file that is replaced, a directory that comes and goes
 * and a mounted volume, and misses no save that falls within a load.
 */
export class Sources implements Tracker {
  readonly #known = new Map<string, { readonly look: () => string; readonly was: string }>()

  file(path: string): void {
    this.state(path, () => stateOf(path))
  }

  state(name: string, look: () => string): void {
    if (!this.#known.has(name)) this.#known.set(name, { look, was: look() })
  }

  #changes(): string {
    return [...this.#known.values()].map(({ look, was }) => (look() === was ? "" : look())).join("")
  }

  /** Waits for a change, and then for the writing to stop, since an editor may empty a file before it fills it. */
  readonly changed: Effect.Effect<void> = Effect.gen({ self: this }, function* () {
    for (let before = "", now = ""; now === "" || now !== before; before = now, now = this.#changes()) {
      yield* Effect.sleep(lookEvery)
    }
  })
}
