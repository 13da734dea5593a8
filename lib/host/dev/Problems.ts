/** What is wrong with the last load, as the terminal and the console are told it. */
import * as Effect from "effect/Effect"
import * as SubscriptionRef from "effect/SubscriptionRef"
import type { LoadProblem } from "../../operator/flows/reloads.ts"
import { describeError } from "../describeError.ts"
import { complain } from "../monitor/logs.ts"
import { withoutPasswords } from "../passwords.ts"

/** The console shows one problem: the first of these kinds that there is. */
const gravestFirst = ["not_loaded", "not_reloaded", "uncaught"] as const

export class Problems {
  readonly #found = new Map<LoadProblem["kind"], LoadProblem>()

  constructor(readonly shown: SubscriptionRef.SubscriptionRef<LoadProblem | undefined>) {}

  /** A new load begins. What is shown stays until that has an outcome. */
  forget(): void {
    this.#found.clear()
  }

  readonly show = Effect.suspend(() =>
    SubscriptionRef.set(this.shown, gravestFirst.map((kind) => this.#found.get(kind)).find(Boolean))
  )

  failed(reason: string, hasCode: boolean): Effect.Effect<void> {
    const message = withoutPasswords(reason)
    const outlook = hasCode ? "The last good code is still running." : "Nothing runs until you save a fix."
    return this.#tell({ kind: hasCode ? "not_reloaded" : "not_loaded", message }, `${message}\n${outlook}`)
  }

  uncaught(error: unknown): Effect.Effect<void> {
    const message = withoutPasswords(describeError(error))
    // A timer may throw the same again and again.
    if (message === this.#found.get("uncaught")?.message) return Effect.void
    const text = `Nothing caught this error:\n${message}\nIt would have ended "signalbox start".`
    return this.#tell({ kind: "uncaught", message }, text)
  }

  #add(problem: LoadProblem): Effect.Effect<void> {
    return Effect.suspend(() => {
      this.#found.set(problem.kind, problem)
      return this.show
    })
  }

  #tell(problem: LoadProblem, text: string): Effect.Effect<void> {
    return Effect.andThen(this.#add(problem), complain(text))
  }
}
