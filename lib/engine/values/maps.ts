interface MapLike<K, V> {
  get(key: K): V | undefined
  set(key: K, value: V): unknown
}

export const getOrCreate = <K, V>(map: MapLike<K, V>, key: K, create: () => NoInfer<V>): V => {
  let value = map.get(key)
  if (value === undefined) map.set(key, (value = create()))
  return value
}

export const addToSet = <K, V>(sets: MapLike<K, Set<V>>, key: K, value: V): void => {
  getOrCreate(sets, key, () => new Set()).add(value)
}

export const append = <K, V>(lists: MapLike<K, Array<V>>, key: K, value: V): void => {
  getOrCreate(lists, key, () => []).push(value)
}
