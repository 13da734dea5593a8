import { useState } from "react"

interface Row {
  readonly id: string
}

/** The `held` rows in their order, each as it is now if it is still listed. */
export const inHeldOrder = <R extends Row>(held: ReadonlyArray<R>, live: ReadonlyArray<R>) => ({
  rows: held.map((row) => live.find(({ id }) => id === row.id) ?? row),
  isBehind: held.length !== live.length || held.some(({ id }, index) => id !== live[index]!.id)
})

/**
 * Keeps rows in their places while the pointer is on them, so that a click lands on the row that it was aimed at.
 * `listKey` names the list that the person asked for, and `isLoaded` says whether `live` is that list yet.
 */
export const useHeldOrder = <R extends Row>(live: ReadonlyArray<R>, listKey: string, isLoaded: boolean) => {
  const [held, setHeld] = useState<{ rows: ReadonlyArray<R>; listKey: string }>()
  if (held && held.listKey !== listKey) setHeld(undefined)
  return {
    ...inHeldOrder(held?.rows ?? live, live),
    pointerHandlers: {
      // Not on entering, which also happens when a list appears under a pointer at rest.
      onPointerMove: () => {
        if (!held && isLoaded && live.length > 0) setHeld({ rows: live, listKey })
      },
      onPointerLeave: () => setHeld(undefined)
    }
  }
}
