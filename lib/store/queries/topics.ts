/**
 * News of changes that do not pass through the engine's writer. On PostgreSQL each topic has a mark in Setting, which
 * a change replaces and every console reads, so no news is lost to a broken connection or a pooler.
 */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import { setTimeout } from "node:timers/promises"
import { Database, type Transaction } from "../database/Database.ts"
import { isPostgres } from "../database/dialect.ts"
import { putSetting } from "./settings.ts"

type Topic = "people" | "sessions" | "deliveries"

const pollMillis = 1_000
const gapMillis = 100

const nameOf = (topic: Topic) => `changed_${topic}`

const readMarks = async (client: Transaction, topics: ReadonlyArray<Topic>) => {
  const rows = await client.setting.findMany({ where: { name: { in: topics.map(nameOf) } } })
  return new Map(rows.map(({ name, value }) => [name, value]))
}

/** In real time, whatever the clock in use, since it waits for other processes. */
const rest = (millis: number) => Effect.promise((signal) => setTimeout(millis, undefined, { signal }))

/** Gives the way to tell of a change. `hear` gets this process's news at once, and the others' within a second. */
export const followTopics = Effect.fnUntraced(function* <T extends Topic>(
  topics: ReadonlyArray<T>,
  hear: (topic: T) => void
) {
  const { client } = yield* Database
  if (!isPostgres(client)) return hear

  let seen = yield* Effect.promise(() => readMarks(client, topics))
  const look = async () => {
    const marks = await readMarks(client, topics)
    for (const topic of topics) if (marks.get(nameOf(topic)) !== seen.get(nameOf(topic))) hear(topic)
    seen = marks
  }

  const untold = new Set<T>()
  const hasUntold = Latch.makeUnsafe(false)
  const note = (topic: T) => {
    untold.add(topic)
    hasUntold.openUnsafe()
  }
  const post = async () => {
    hasUntold.closeUnsafe()
    for (const topic of topics) {
      if (untold.delete(topic)) await putSetting(client, nameOf(topic), crypto.randomUUID()).catch(() => note(topic))
    }
  }

  yield* Effect.addFinalizer(() => Effect.promise(post))
  const looks = Effect.ignore(Effect.tryPromise(look))
  const posts = Effect.uninterruptible(Effect.promise(post))
  yield* rest(pollMillis).pipe(Effect.andThen(looks), Effect.forever, Effect.forkScoped)
  yield* hasUntold.await.pipe(Effect.andThen(posts), Effect.andThen(rest(gapMillis)), Effect.forever, Effect.forkScoped)
  return (topic: T) => {
    hear(topic)
    note(topic)
  }
})
