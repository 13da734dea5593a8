/**
 * News of changes that do not pass through the engine's writer. On PostgreSQL each topic has a count in Setting, which
 * a change raises and every console reads, so no news is lost to a broken connection or a pooler.
 */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import { backgroundLoop, realSleep } from "../../background.ts"
import { Database, type Transaction } from "../database/Database.ts"
import { isPostgres } from "../database/dialect.ts"
import { execute, sql } from "../sql/index.ts"

type Topic = "people" | "sessions" | "deliveries"

const pollMillis = 1_000
const gapMillis = 100

const nameOf = (topic: Topic) => `changed_${topic}`

const readCounts = async (client: Transaction, topics: ReadonlyArray<Topic>) => {
  const rows = await client.setting.findMany({ where: { name: { in: topics.map(nameOf) } } })
  return new Map(topics.map((topic) => [topic, Number(rows.find(({ name }) => name === nameOf(topic))?.value ?? 0)]))
}

const raiseCount = (client: Transaction, topic: Topic) =>
  execute(
    client,
    sql`INSERT INTO "Setting" AS known (name, value) VALUES (${nameOf(topic)}, '1')
      ON CONFLICT (name) DO UPDATE SET value = (known.value::bigint + 1)::text`
  )

/** Gives the way to tell of a change. `hear` gets this process's news at once, and the others' in about a second. */
export const followTopics = Effect.fnUntraced(function* <T extends Topic>(
  topics: ReadonlyArray<T>,
  hear: (topic: T) => void
) {
  const { client } = yield* Database
  if (!isPostgres(client)) return hear

  let expected = yield* Effect.promise(() => readCounts(client, topics))
  const untold = new Set<T>()
  const hasUntold = Latch.makeUnsafe(false)

  const post = async () => {
    for (const topic of topics.filter((each) => untold.delete(each))) {
      await raiseCount(client, topic).then(
        () => expected.set(topic, expected.get(topic)! + 1),
        () => untold.add(topic)
      )
    }
  }
  const exchange = async () => {
    hasUntold.closeUnsafe()
    await post()
    const counts = await readCounts(client, topics).catch(() => expected)
    for (const topic of topics) if (counts.get(topic) !== expected.get(topic)) hear(topic)
    expected = counts
  }

  yield* Effect.addFinalizer(() => Effect.promise(post))
  const due = Effect.raceFirst(hasUntold.await, realSleep(pollMillis))
  const turn = Effect.andThen(due, Effect.uninterruptible(Effect.promise(exchange)))
  yield* backgroundLoop("Trading news with other consoles", turn, realSleep(gapMillis))
  return (topic: T) => {
    hear(topic)
    untold.add(topic)
    hasUntold.openUnsafe()
  }
})
