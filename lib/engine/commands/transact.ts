/** How a command writes: in one transaction of the store, which also holds its audit row. */
import * as Effect from "effect/Effect"
import type { Transaction } from "../../store/database/Database.ts"
import type { News } from "../../store/write/changes.ts"
import type { Writer } from "../../store/write/Writer.ts"
import { type Refusal, type RefusalCode, refusalFor, refusing } from "../values/refusals.ts"

/** Who gives a command. It is audited under `actor`, in the transaction that carries it out. */
export interface By {
  readonly actor: string
  readonly reason?: string | undefined
}

export interface WriteParts {
  readonly writer: Pick<Writer, "command" | "raw">
  readonly now: () => number
}

/** Makes the store's side of a command, which gives a code if it refuses and nothing if it succeeds. */
type StoreCommand = (
  stamp: By & { readonly at: number }
) => (tx: Transaction, news: News) => Promise<RefusalCode | undefined>

/** The caller's own condition, such as that a question is still assigned to this person. It gives an error if unmet. */
export type Check<E> = (tx: Transaction) => Promise<E | undefined>

/** Succeeds once the command is durable. `check` runs first, in the same transaction. */
export const transact = <E = never>(
  { writer, now }: WriteParts,
  by: By,
  command: StoreCommand,
  check?: Check<E>
): Effect.Effect<void, Refusal | NoInfer<E>> =>
  Effect.promise(async () => {
    const run = command({ ...by, at: now() })
    return writer.command(async (tx, news): Promise<Effect.Effect<void, Refusal | E>> => {
      const error = await check?.(tx)
      if (error !== undefined) return Effect.fail(error)
      const code = await run(tx, news)
      return code === undefined ? Effect.void : refusalFor(code)
    })
  }).pipe(refusing, Effect.flatten)
