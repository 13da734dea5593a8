import { useHeld } from "./useHeld.tsx"

interface Row {
  readonly id: string
}

/** The `held` rows in their order, each as it is now if it is still listed. */
export const inHeldOrder = <R extends Row>(held: ReadonlyArray<R>, live: ReadonlyArray<R>) => ({
  rows: held.map((row) => live.find(({ id }) => id === row.id) ?? row),
  isBehind: held.length !== live.length || held.some(({ id }, index) => id !== live[index]!.id)
})

/** `useHeld` for one list, whose rows keep their places but still show their newest state. */
export const useHeldOrder = <R extends Row>(live: ReadonlyArray<R>, listKey: string, isLoaded: boolean) => {
  const { held, handlers, note } = useHeld(live, listKey, isLoaded && live.length > 0)
  const { rows, isBehind } = inHeldOrder(held, live)
  return { rows, handlers, note: isBehind && note }
}
