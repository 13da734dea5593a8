import { useState } from "react"

/** A place in a list that is paged by cursor, with the way back. */
export const usePages = () => {
  const [cursors, setCursors] = useState<ReadonlyArray<string>>([])
  const cursor = cursors.at(-1)
  return {
    index: cursors.length,
    query: cursor === undefined ? {} : { cursor },
    forward: (next: string) => setCursors(next === cursor ? cursors : [...cursors, next]),
    back: () => setCursors(cursors.slice(0, -1)),
    reset: () => setCursors([])
  }
}

export type Pages = ReturnType<typeof usePages>
