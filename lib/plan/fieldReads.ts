/** Lets a build hear which fields of its placeholders are read. */

type Listener = (field: { readonly node: string; readonly path: ReadonlyArray<string> }) => void

let current: Listener | undefined

export const noteFieldRead: Listener = (field) => current?.(field)

/** Runs `work`, which must be synchronous, and tells `listener` of each field that it reads from a placeholder. */
export const watchFieldReads = <A>(listener: Listener, work: () => A): A => {
  const outer = current
  current = listener
  try {
    return work()
  } finally {
    current = outer
  }
}
