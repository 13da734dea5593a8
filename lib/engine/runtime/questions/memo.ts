/** What an engine has worked out for its loaded code, and may forget at any time. */

interface Loaded {
  readonly code: string
}

/** Makes a cache for each registry, which is emptied when the code changes or when it has `most` entries. */
export const memoPerCode = <Key, Value>(most: number) => {
  const memos = new WeakMap<Loaded, Loaded & { readonly entries: Map<Key, Value> }>()
  return (registry: Loaded): Map<Key, Value> => {
    const known = memos.get(registry)
    if (known?.code === registry.code && known.entries.size < most) return known.entries
    const entries = new Map<Key, Value>()
    memos.set(registry, { code: registry.code, entries })
    return entries
  }
}
