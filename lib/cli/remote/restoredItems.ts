import type { Act } from "./perform.ts"

type Decide = Act<Readonly<Record<"queue" | "reason", string | undefined>>>

export const listItems: Act<unknown> = async ({ client, print, table }) => {
  const held = await client.listRestoredItems()
  print(held, () =>
    table(
      ["QUEUE", "HELD"],
      held.items.map(({ queue, count }) => [queue, count])
    )
  )
}

export const releaseItems: Decide = async ({ client, print }, { queue, reason }) => {
  const done = await client.releaseRestoredItems({ queue, reason })
  print(done, () => [`Items released: ${done.count}`])
}

export const dropItems: Decide = async ({ client, print }, { queue, reason }) => {
  const done = await client.dropRestoredItems({ queue, reason })
  print(done, () => [`Items dropped: ${done.count}`])
}
