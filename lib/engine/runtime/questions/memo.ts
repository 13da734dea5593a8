/** What an engine has worked out for its loaded code, and may forget at any time. */
import type { Environment } from "../Environment.ts"

/** Makes a cache for each database, which is emptied when the code changes or when it has `most` entries. */
export const memoPerCode = <Key, Value>(most: number) => {
  const memos = new WeakMap<object, { readonly code: string; readonly entries: Map<Key, Value> }>()
  return ({ reader, registry: { code } }: Environment): Map<Key, Value> => {
    const known = memos.get(reader)
    if (known?.code !== code || known.entries.size >= most) memos.set(reader, { code, entries: new Map() })
    return memos.get(reader)!.entries
  }
}
