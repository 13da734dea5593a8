/** What JavaScript's own functions, which have no source to read, do with a placeholder. */
import type { Trace } from "./Trace.ts"
import {
  type Call,
  constant,
  container,
  exactItems,
  fieldOf,
  holdsPlaceholder,
  itemsOf,
  listOf,
  type Possible,
  union,
  unknown,
  type Value
} from "./values.ts"

const needsValue = /^(String|Number|BigInt|isNaN|isFinite|parseInt|parseFloat|Object\.is|(Number|Math)\.\w+)$/

const entriesOf = (value: Value): Value =>
  value.flatMap((owner) =>
    owner.kind === "container"
      ? [...owner.fields, [undefined, owner.others] as const].flatMap(([key, cell]) =>
          listOf([key === undefined ? unknown : constant(key), cell.value])
        )
      : unknown
  )

const flattened = (items: Value): Value =>
  items.flatMap((one) => (one.kind === "container" && one.isList ? itemsOf([one]) : [one]))

const merged = (sources: Value): Value => {
  const fields = sources.flatMap((owner) => (owner.kind === "container" ? [...owner.fields] : []))
  return [
    container(
      false,
      fields.map(([key, cell]) => [key, union([cell.value, unknown])])
    )
  ]
}

/** The result of a global function, or `undefined` if `name` is not one that matters here. */
export const builtInFunction = (name: string, { node, scope, args }: Call, trace: Trace): Value | undefined => {
  const first = fieldOf(args, "0")
  if (name === "Boolean") trace.use(first, node, scope, "truthy")
  else if (name === "Array.isArray") trace.use(first, node, scope, "kind")
  else if (needsValue.test(name)) trace.use(itemsOf(args), node, scope)
  else if (name === "Object.freeze") return first
  else if (name === "Object.assign") return merged(itemsOf(args))
  else if (name === "Array.from" && exactItems(args)?.length === 1) return listOf([], itemsOf(first))
  else if (name === "Object.values") return listOf([], itemsOf(first))
  else if (name === "Object.entries") return listOf([], entriesOf(first))
  else if (name === "Object.fromEntries") return [container(false, [], fieldOf(itemsOf(first), "1"))]
  else if (!/^(console\.\w+|Object\.keys)$/.test(name)) return undefined
  return unknown
}

/** The result of a method of arrays, sets or maps, or `undefined` if `method` is not one that matters here. */
export const builtInMethod = (
  receiver: Possible,
  method: string,
  { node, scope, args }: Call,
  trace: Trace,
  invoke: (callback: Value, ...args: ReadonlyArray<Value>) => Value
): Value | undefined => {
  if (receiver.kind === "container" && !receiver.isList) return undefined
  const [items, first] = [itemsOf([receiver]), fieldOf(args, "0")]
  const isEmpty = items.length === 0
  switch (method) {
    case "map":
    case "forEach":
      return listOf([], isEmpty ? [] : invoke(first, items))
    case "flatMap":
      return listOf([], itemsOf(invoke(first, items)))
    case "reduce":
    case "reduceRight":
      return invoke(first, union([fieldOf(args, "1"), invoke(first, fieldOf(args, "1"), items)]), items)
    case "filter":
    case "find":
    case "findLast":
    case "findIndex":
    case "findLastIndex":
    case "some":
    case "every":
      trace.use(invoke(first, items), node, scope, "truthy")
      if (method === "filter") return listOf([], items)
      return method === "find" || method === "findLast" ? union([items, unknown]) : unknown
    case "includes":
    case "indexOf":
    case "lastIndexOf":
      trace.use(union([first, items]), node, scope)
      return unknown
    case "has":
    case "get":
      trace.use(first, node, scope)
      return method === "get" ? union([items, unknown]) : unknown
    case "push":
    case "unshift":
    case "add":
    case "set": {
      const added = method === "set" ? fieldOf(args, "1") : itemsOf(args)
      if (receiver.kind === "container") trace.assign(receiver.others, union([receiver.others.value, added]))
      else trace.hasLeak ||= holdsPlaceholder(added)
      return unknown
    }
    case "at":
    case "pop":
    case "shift":
      return union([items, unknown])
    case "concat":
      return listOf([], union([items, flattened(itemsOf(args))]))
    case "flat":
      return listOf([], flattened(items))
    case "slice":
    case "values":
    case "reverse":
    case "toReversed":
      return listOf([], items)
    default:
      return undefined
  }
}
