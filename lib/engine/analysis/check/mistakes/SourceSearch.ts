/**
 * Reads the source of a flow's body, of its helpers and of the flows that it calls. So it finds a mistake whichever
 * payload would lead to it, also in a `map` or a predicate, which no build calls.
 */
import type { AnyNode, CallExpression, ObjectExpression } from "acorn"
import * as Schema from "effect/Schema"
import { readFileSync } from "node:fs"
import { scopesOf } from "../../../../flow/graph/placeholders/inspect.ts"
import { childrenOf, parseFunction, sourceOf } from "../../../../flow/graph/placeholders/parse.ts"
import { locatePlace } from "../../../../flow/graph/placeholders/refusal.ts"
import { mayBe, membersOf, type Types } from "../../../../flow/graph/placeholders/resultTypes.ts"
import type { Place } from "../../../../flow/graph/placeholders/Trace.ts"
import type { Callee, FlowCallee, SourceLocation } from "../../../../plan/ast.ts"
import { uncaptured } from "../../../../plan/callback.ts"
import { fieldsOf, findMisspeltKey, hintFor, meantBy, namesOf, readableFieldsOf } from "./fields.ts"
import { chainOf, keyOf, type Names, namesUsedIn } from "./syntax.ts"

export interface Mistake {
  readonly at: SourceLocation | undefined
  readonly what: string
}

/** Finding the variables around a function takes half a millisecond. */
const mostFunctions = 200

/** Code that also runs elsewhere may use these behind any kind of test. */
const foreignGlobals = /^(window|document|self|navigator|location|localStorage|Deno|Bun|require|module|__\w+)$/

const callMethods = new Set(["call", "child", "to"])

const isObject = (value: unknown): value is Record<PropertyKey, unknown> => Object(value) === value

const isCallee = (value: unknown): value is Callee => isObject(value) && Schema.isSchema(value.payloadSchema)

const isModule = (value: Record<PropertyKey, unknown>) =>
  value[Symbol.toStringTag] === "Module" || "__esModule" in value

export const nameOf = (callee: Callee): string =>
  `"${"body" in callee ? (callee as FlowCallee)._tag : Reflect.get(callee, "name")}"`

/** The inspector does not list the name that a function expression gives itself, so only the file can rule that out. */
const mayNameFunction = (place: Place, name: string): boolean => {
  try {
    const text = readFileSync(locatePlace(place)!.path, "utf8")
    return [...text.matchAll(/\bfunction\b[\s*]*([\w$]+)/g)].some(([, declared]) => declared === name)
  } catch {
    return true
  }
}

/** One function, with what is known of the names in it. */
interface Reading extends Names {
  readonly source: Place["source"]
  readonly outer: ReadonlyArray<Readonly<Record<string, unknown>>>
  /** The variables that hold the payload or a part of it. A part that the schema lacks has no types. */
  readonly payloadParts: Map<string, Part>
}

interface Part {
  readonly path?: ReadonlyArray<string>
  readonly types?: Types | undefined
  readonly complaint?: string | undefined
}

export class SourceSearch {
  /** The calls whose node is thrown away, which explains a builder that returns nothing. */
  readonly droppedCalls: Array<Place> = []
  /** The values that the source compares parts of a payload with. */
  readonly comparisons: Array<{ readonly path: ReadonlyArray<string>; readonly value: unknown }> = []
  /** The calls that get their fields from a flow's payload, so that what they lack no other payload would give. */
  readonly passedOn = new Map<Callee, Place>()
  /** What some call gives fields that the source does not show. */
  readonly computed = new Set<Callee>()
  readonly #found: Array<readonly [Place, string]> = []
  readonly #keys = new Map<string, Array<Place & { readonly isRead: boolean }>>()
  readonly #met = new Set<unknown>()
  readonly #texts: Array<string> = []

  readFlow({ body, payloadSchema }: FlowCallee): void {
    this.#read(body, { types: membersOf(payloadSchema.ast), path: [] })
  }

  /** Reads a function of a plan, unless it is written inside one that has been read. */
  readCallback(callback: unknown): void {
    if (typeof callback !== "function" || this.#met.size >= mostFunctions) return
    const text = sourceOf(uncaptured(callback))
    if (!this.#texts.some((read) => read.includes(text))) this.#read(callback)
  }

  mistakes(): ReadonlyArray<Mistake> {
    return this.#found
      .map(([place, what]) => ({ at: locatePlace(place), what }))
      .filter(({ at }) => !at?.path.includes("node_modules"))
  }

  /** Where the source reads or writes a field of this name. `owner` is the name before the dot, if that is known. */
  placeOfKey(key: string, how: "read" | "written", owner?: string): Place | undefined {
    const places = this.#keys.get(key)?.filter(({ isRead }) => isRead === (how === "read")) ?? []
    const isOfOwner = ({ node, source }: Place) => source.text.slice(0, node.start).endsWith(`${owner}.`)
    return places.find(isOfOwner) ?? places[0]
  }

  /** `first` is the part of a payload that the function gets as its first argument, if any. */
  #read(given: unknown, first: Part = {}): void {
    const callback = uncaptured(given)
    if (typeof callback !== "function" || this.#met.has(callback) || this.#met.size >= mostFunctions) return
    this.#met.add(callback)
    const parsed = parseFunction(callback)
    const outer = parsed && scopesOf(callback)
    if (!parsed || !outer) return
    this.#texts.push(parsed.text)
    const root = parsed.node as AnyNode
    const reading: Reading = { ...namesUsedIn(root), source: { ...parsed, callback }, outer, payloadParts: new Map() }
    this.#bind(reading, parsed.node.params[0], first)
    for (const node of reading.free) {
      const { name } = node
      if (outer.some((scope) => name in scope) || foreignGlobals.test(name) || reading.guarded.has(name)) continue
      if (!mayNameFunction({ source: reading.source, node }, name))
        this.#note(reading, node, `"${name}" is not defined.`)
    }
    this.#visit(reading, root)
  }

  #note({ source }: Reading, node: AnyNode, what: string): void {
    this.#found.push([{ source, node }, what])
  }

  #noteKey({ source }: Reading, node: AnyNode, key: string | undefined, isRead: boolean): void {
    if (key === undefined) return
    if (!this.#keys.has(key)) this.#keys.set(key, [])
    this.#keys.get(key)!.push({ source, node, isRead })
  }

  #noteComparison(reading: Reading, subject: AnyNode, other: AnyNode): void {
    const { path } = this.#partOf(reading, subject)
    if (!path) return
    const chain = chainOf(other)
    const value = other.type === "Literal" ? other.value : this.#valuesOf(reading, chain)[chain.length - 1]
    if (typeof value === "string" || typeof value === "number") this.comparisons.push({ path, value })
  }

  #visit(reading: Reading, node: AnyNode): void {
    if (node.type === "BinaryExpression") {
      this.#noteComparison(reading, node.left, node.right)
      this.#noteComparison(reading, node.right, node.left)
    } else if (node.type === "SwitchStatement") {
      for (const { test } of node.cases) if (test) this.#noteComparison(reading, node.discriminant, test)
    }
    if (node.type === "CallExpression") this.#checkCall(reading, node)
    else if (node.type === "VariableDeclarator" && node.init)
      this.#bind(reading, node.id, this.#partOf(reading, node.init))
    else if (node.type === "MemberExpression") {
      this.#noteKey(reading, node.property, keyOf(node.property, node.computed), true)
      this.#partOf(reading, node)
    } else if (node.type === "ObjectExpression" || node.type === "ObjectPattern") {
      for (const one of node.properties) {
        if (one.type === "Property")
          this.#noteKey(reading, one, keyOf(one.key, one.computed), node.type === "ObjectPattern")
      }
    } else if (node.type === "BlockStatement") {
      const last = node.body.at(-1)
      const call = last?.type === "ExpressionStatement" && last.expression
      if (call && call.type === "CallExpression" && this.#calleeOf(reading, call))
        this.droppedCalls.push({ source: reading.source, node: call })
    }
    for (const child of childrenOf(node)) this.#visit(reading, child)
  }

  /** One body may serve flows of which only some have a field, so reading an unknown one is no mistake in itself. */
  #fieldOf(reading: Reading, { types, path = [] }: Part, key: string | undefined, node: AnyNode): Part {
    const fields = types && readableFieldsOf(types)
    if (!fields || key === undefined || key in Object.prototype) return {}
    const field = fields.find(({ name }) => name === key)
    if (field) return { types: field.types, path: [...path, key] }
    const complaint = `The flow's payload has no field "${key}". ${hintFor(key, fields)}`
    if (!meantBy(key, namesOf(fields))) return { complaint }
    this.#note(reading, node, complaint)
    return {}
  }

  #bind(reading: Reading, pattern: AnyNode | undefined, part: Part): void {
    if (pattern?.type === "Identifier" && reading.constant.has(pattern.name))
      reading.payloadParts.set(pattern.name, part)
    if (pattern?.type !== "ObjectPattern") return
    for (const one of pattern.properties) {
      if (one.type === "Property")
        this.#bind(reading, one.value, this.#fieldOf(reading, part, keyOf(one.key, one.computed), one))
    }
  }

  #partOf(reading: Reading, node: AnyNode): Part {
    if (node.type === "Identifier") return reading.payloadParts.get(node.name) ?? {}
    if (node.type !== "MemberExpression") return {}
    return this.#fieldOf(
      reading,
      this.#partOf(reading, node.object),
      keyOf(node.property, node.computed),
      node.property
    )
  }

  /** The values along a chain such as `actions.Pay.call`, as far as they can be had without running the user's code. */
  #valuesOf({ outer, declared }: Reading, [first, ...keys]: ReadonlyArray<string>): ReadonlyArray<unknown> {
    const scope =
      first === undefined || declared.has(first) ? undefined : outer.slice(0, -1).find((one) => first in one)
    const values = scope ? [scope[first!]] : []
    try {
      for (const key of keys) {
        const owner = values.at(-1)
        if (!isObject(owner)) break
        if (!isModule(owner) && !isCallee(owner) && !("value" in (Object.getOwnPropertyDescriptor(owner, key) ?? {})))
          break
        values.push(owner[key])
      }
    } catch {
      // A proxy may refuse to be looked at.
      return []
    }
    return values
  }

  #calleeOf(reading: Reading, call: CallExpression): Callee | undefined {
    const chain = chainOf(call.callee)
    const owner = callMethods.has(chain.at(-1)!) && this.#valuesOf(reading, chain.slice(0, -1))[chain.length - 2]
    return isCallee(owner) ? owner : undefined
  }

  #checkCall(reading: Reading, call: CallExpression): void {
    const chain = chainOf(call.callee)
    const values = this.#valuesOf(reading, chain)
    const [owner, last, key] = [values.at(-2), values.at(-1), chain[values.length - 1]!]
    if (last === undefined && isObject(owner) && !(key in owner) && !reading.guarded.has(key)) {
      const what = isCallee(owner) ? `${nameOf(owner)} has no "${key}".` : `"${key}" is not exported by its module.`
      this.#note(reading, call, what)
    }
    const callee = this.#calleeOf(reading, call)
    if (callee) this.#checkArgument(reading, call, callee)
    if (callee && "body" in callee) this.readFlow(callee as FlowCallee)
    if (callee || typeof last !== "function" || values.length < chain.length) return
    // Of imported functions, only those that build a part of a plan. The rest may be any library.
    if (chain.length === 1 || /\.(call|child|to)\(\s*\{/.test(sourceOf(last)))
      this.#read(last, call.arguments[0] && this.#partOf(reading, call.arguments[0]))
  }

  #checkArgument(reading: Reading, call: CallExpression, callee: Callee): void {
    const nothing: ObjectExpression = { type: "ObjectExpression", properties: [], start: call.start, end: call.end }
    const [given = nothing] = call.arguments
    const payload = (given.type === "Identifier" && reading.usedOnce.get(given.name)) || given
    const isOfPayload = (node: AnyNode) => readableFieldsOf(this.#partOf(reading, node).types ?? []) !== undefined
    const isLiteral = payload.type === "ObjectExpression"
    if (isLiteral) this.#checkPayload(reading, payload, membersOf(callee.payloadSchema.ast), callee)
    const isPassedOn = isLiteral
      ? payload.properties.some(({ type }) => type === "SpreadElement") &&
        payload.properties.every((one) => (one.type === "Property" ? !one.computed : isOfPayload(one.argument)))
      : isOfPayload(payload)
    if (isPassedOn) this.passedOn.set(callee, { source: reading.source, node: call })
    else if (!isLiteral || payload.properties.some((one) => one.type !== "Property" || one.computed))
      this.computed.add(callee)
  }

  #checkPayload(reading: Reading, literal: ObjectExpression, types: Types, callee: Callee, within = ""): void {
    const fields = fieldsOf(types)
    if (!fields) return
    const given = new Map(
      literal.properties.map((one) =>
        one.type === "Property" ? [keyOf(one.key, one.computed), one] : [undefined, undefined]
      )
    )
    const keys = [...given.keys()].filter((key) => key !== undefined)
    const subject = `The payload of ${nameOf(callee)}`
    // A spread or a computed key may give any field.
    if (!given.has(undefined)) {
      const misspelt = findMisspeltKey(keys, fields)
      const missing = fields.find(({ name, isRequired }) => isRequired && !given.has(name))
      if (misspelt)
        this.#note(
          reading,
          given.get(misspelt)!,
          `${subject} has no field "${within}${misspelt}". ${hintFor(misspelt, fields)}`
        )
      else if (missing) this.#note(reading, literal, `${subject} lacks the field "${within}${missing.name}".`)
    }
    for (const field of fields) {
      const value = given.get(field.name)?.value
      if (!value) continue
      if (value.type === "ObjectExpression")
        this.#checkPayload(reading, value, field.types, callee, `${within}${field.name}.`)
      if (value.type === "Literal" && !mayBe(field.types, value.value)) {
        this.#note(reading, value, `${subject} cannot take ${value.raw} as "${within}${field.name}".`)
      }
      const { complaint } = this.#partOf(reading, value)
      if (complaint && field.isRequired) this.#note(reading, value, complaint)
    }
  }
}
