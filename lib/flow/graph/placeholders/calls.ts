/** What a call does with the placeholders that it is given. */
import * as Predicate from "effect/Predicate"
import { uncaptured } from "../../../plan/callback.ts"
import { makeNode } from "../../../plan/makeNode.ts"
import * as Node from "../../../plan/Node.ts"
import { TypeId as FlowTypeId } from "../../Flow/model.ts"
import { builtInFunction, builtInMethod } from "./builtIns.ts"
import { parseFunction, sourceOf } from "./parse.ts"
import { Reach, type Trace } from "./Trace.ts"
import {
  type Call,
  type Closure,
  fieldOf,
  holdsPlaceholder,
  itemsOf,
  listOf,
  type Outer,
  placeholdersIn,
  type Possible,
  union,
  unknown,
  type Value
} from "./values.ts"

export interface Evaluator {
  readonly trace: Trace
  enter(closure: Closure, args: Value, self: Value): Value
}

// Signalbox's own functions only place what they are given. Most are known by name, which spares a look at the closure.
const ownFunction = /(^|\.)(Node\.(succeed|fail)|Flow\.(done|park))$/
const ownMethods = new Set(["call", "child", "to"])
const mapping = /(^|\.)Node\.(map|compute)$/
const recogniser = /(^|\.)(isPlanned|Planned\.reference)$/
/** These give back the function that they are given. Some compilers wrap each named function in `__name`. */
const wrapper = /(^|\.)(capture|__name)$/

/** A real function as a closure to trace, if its source can be read. */
export const closureOf = (given: unknown): Closure | undefined => {
  const callback = uncaptured(given)
  const parsed = parseFunction(callback)
  if (parsed === undefined) return undefined
  const scope = { variables: new Map(), parent: undefined, source: { ...parsed, callback } }
  return { kind: "closure", node: parsed.node, scope }
}

const isNative = (callee: unknown) =>
  typeof callee === "function" && !callee.name.startsWith("bound ") && sourceOf(callee).endsWith("[native code] }")

// By name too, since the flows may have been loaded with their own copy of this library.
const isMakeNode = (callee: unknown) =>
  typeof callee === "function" && (callee.name === "makeNode" || callee === makeNode)

const unread = ({ args }: Call, { trace }: Evaluator): Value => {
  trace.lose(args)
  return unknown
}

const sharing = (isShared: boolean, { trace }: Evaluator, work: () => Value): Value => {
  const before = trace.isShared
  trace.isShared = isShared
  const result = work()
  trace.isShared = before
  return result
}

const enterReal = (callee: unknown, call: Call, evaluator: Evaluator, self: Value): Value => {
  const { trace } = evaluator
  const { visited, callers } = trace
  if (isMakeNode(callee)) return unknown
  if (!holdsPlaceholder(call.args) && itemsOf(call.args).every(({ kind }) => kind === "unknown")) {
    if (visited.has(callee)) return unknown
    visited.add(callee)
  }
  const closure = typeof callee === "function" ? closureOf(callee) : undefined
  if (closure === undefined) return unread(call, evaluator)
  trace.callers = [{ source: call.scope.source, node: call.node }, ...callers]
  const result = evaluator.enter(closure, call.args, self)
  trace.callers = callers
  return result
}

/** The name of a function of `Node`, whether it is written as `Node.map` or has been given another name. */
const combinatorOf = ({ name }: Outer, real: unknown): string | undefined =>
  /(?:^|\.)Node\.(\w+)$/.exec(name)?.[1] ?? Object.entries(Node).find(([, own]) => own === real)?.[0]

/** The functions among a combinator's arguments that it gives a placeholder. */
const buildersOf = (combinator: string, { args }: Call): Value => {
  const given = itemsOf(args)
  if (combinator === "bindPlanned" || combinator === "forEach") return given
  if (combinator === "branch") return union([fieldOf(given, "then"), fieldOf(given, "else")])
  return combinator === "catch" ? fieldOf(given, "onFailure") : []
}

const callBuilders = (combinator: string, call: Call, evaluator: Evaluator): Value =>
  sharing(false, evaluator, () => {
    const planned = evaluator.trace.placeholderFor({ node: "", path: [] })
    const args = listOf(combinator === "forEach" ? [planned, planned] : [planned])
    for (const builder of buildersOf(combinator, call)) {
      if (builder.kind === "closure") evaluator.enter(builder, args, unknown)
      const real = builder.kind === "outer" ? builder.read()?.value : undefined
      if (typeof real === "function") enterReal(real, { ...call, args }, evaluator, unknown)
    }
    return unknown
  })

const callOuter = (callee: Outer, call: Call, evaluator: Evaluator, self: Value): Value => {
  const { trace } = evaluator
  const { args } = call
  const builtIn = builtInFunction(callee.name, call, trace)
  if (builtIn) {
    if (!callee.name.startsWith("console.")) trace.lose(args)
    return builtIn
  }
  if (wrapper.test(callee.name) && !holdsPlaceholder(args))
    return itemsOf(args).filter(({ kind }) => kind !== "container")
  if (mapping.test(callee.name)) for (const callback of itemsOf(args)) trace.runLater.add(callback)
  if (recogniser.test(callee.name)) trace.recognise(itemsOf(args))
  if (recogniser.test(callee.name) || ownFunction.test(callee.name)) return unknown
  if (trace.reach < Reach.everything && !holdsPlaceholder(args)) return unknown
  const real = callee.read()?.value
  const combinator = combinatorOf(callee, real)
  // A text is no more a string than the placeholders in it are.
  if (combinator === "text") return placeholdersIn(args).slice(0, 1)
  if (combinator) return callBuilders(combinator, call, evaluator)
  return sharing(true, evaluator, () => enterReal(real, call, evaluator, self))
}

export const callValue = (callee: Value, call: Call, evaluator: Evaluator, self: Value = unknown): Value =>
  union(
    callee.map((possible) => {
      if (possible.kind === "outer") return callOuter(possible, call, evaluator, self)
      if (possible.kind !== "closure") return unread(call, evaluator)
      return sharing(true, evaluator, () => evaluator.enter(possible, call.args, self))
    })
  )

/** `Pay.call(payload)` and its like. A search of everything goes on into the body of a flow that is called so. */
const callDeclaration = (receiver: Possible, method: string, call: Call, evaluator: Evaluator): Value => {
  const real = evaluator.trace.reach === Reach.everything && receiver.kind === "outer" && receiver.read()?.value
  if (typeof real === "object" && real !== null && FlowTypeId in real && "body" in real) {
    const args = method === "call" ? call.args : unknown
    sharing(true, evaluator, () => enterReal(real.body, { ...call, args }, evaluator, unknown))
  }
  return unknown
}

/** An object of the user's may have a method named `call` or `to` as well. */
const mayBeDeclaration = (receiver: Possible, { args }: Call): boolean => {
  if (receiver.kind !== "outer") return receiver.kind === "unknown"
  const real = holdsPlaceholder(args) ? receiver.peek() : undefined
  return real === undefined || Predicate.hasProperty(real, "payloadSchema")
}

const callMethodOf = (receiver: Possible, method: string | undefined, call: Call, evaluator: Evaluator): Value => {
  const own = receiver.kind === "container" && method !== undefined && receiver.fields.has(method)
  const callee = fieldOf([receiver], method)
  if (own || method === undefined) return callValue(callee, call, evaluator, [receiver])
  evaluator.trace.lose([receiver])
  const [list] = call.args
  const given = list?.kind === "container" ? Array.from(list.fields.values(), (cell) => cell.value) : []
  if (ownMethods.has(method) && given.length <= 1 && mayBeDeclaration(receiver, call)) {
    return callDeclaration(receiver, method, call, evaluator)
  }
  if ((method === "call" && given.length > 1) || method === "apply") {
    evaluator.trace.lose(call.args)
    const args = method === "call" ? listOf(given.slice(1)) : (given[1] ?? unknown)
    return callValue([receiver], { ...call, args }, evaluator, given[0])
  }
  const invoke = (callback: Value, ...args: ReadonlyArray<Value>) =>
    callValue(callback, { ...call, args: listOf(args, unknown) }, evaluator)
  const asBuiltIn = () => builtInMethod(receiver, method, call, evaluator.trace, invoke)
  const [outer] = callee
  // A helper of the user's may be named `get` or `has` too, so the real method is looked at before a verdict.
  if (outer?.kind === "outer" && holdsPlaceholder(call.args) && !isNative(outer.read()?.value)) {
    return callOuter(outer, call, evaluator, [receiver])
  }
  evaluator.trace.lose(call.args)
  const isNamespace = receiver.kind === "outer" && /(^|\.)Node$/.test(receiver.name)
  return (isNamespace ? undefined : asBuiltIn()) ?? callValue(callee, call, evaluator, [receiver])
}

export const callMethod = (receiver: Value, method: string | undefined, call: Call, evaluator: Evaluator): Value =>
  union(receiver.map((possible) => callMethodOf(possible, method, call, evaluator)))

export const construct = ([callee]: Value, call: Call, evaluator: Evaluator): Value => {
  const name = callee?.kind === "outer" ? callee.name : undefined
  const items = itemsOf(fieldOf(call.args, "0"))
  evaluator.trace.lose(call.args)
  if (name === "Set") return listOf([], items)
  return name === "Map" ? listOf([], fieldOf(items, "1")) : unknown
}
