/** Turns the value of a Succeed or Fail, or the payload of a call, into a Template. */
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import { type Ast, isUnfinished, NodeTypeId, unfinishedChain } from "./ast.ts"
import { GraphBuildError, type GraphBuildErrorCode } from "./GraphBuildError.ts"
import * as Planned from "./Planned.ts"
import type { Part, Template } from "./template.ts"
import { partsOfText } from "./text.ts"
import { hasToJson, isPlainObject, kindOf } from "./values.ts"

/** How deep a captured value may nest. */
const maxPayloadDepth = 1_000

const constant = (value: unknown): Part => ({ _tag: "Constant", value })

const isAbsent = (part: Part): boolean => part._tag === "Constant" && part.value === undefined

const holdsPlanned = (instance: object): boolean => {
  const reached = new Set<unknown>([instance])
  for (const value of reached) {
    if (Planned.isPlanned(value)) return true
    if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) continue
    if (Redacted.isRedacted(value)) reached.add(Redacted.value(value))
    else if (value instanceof Map || value instanceof Set) for (const entry of value) reached.add(entry)
    else for (const key of Object.keys(value)) reached.add(Object.getOwnPropertyDescriptor(value, key)?.value)
  }
  return false
}

class Capture {
  readonly references: Array<Planned.Reference> = []
  private readonly path: Array<string> = []
  private readonly enclosing = new Set<object>()
  private readonly node: string
  private readonly asJson: boolean

  constructor(node: string, asJson: boolean) {
    this.node = node
    this.asJson = asJson
  }

  part(value: unknown): Part {
    const text = partsOfText(value)
    if (text?.some(Planned.isPlanned)) return { _tag: "Text", items: text.map((item) => this.part(item)) }
    if (text) return constant(text.join(""))
    const reference = Planned.reference(value)
    if (reference !== undefined) {
      this.references.push(reference)
      return { _tag: "Reference", reference }
    }
    if (typeof value !== "object" || value === null) return constant(this.scalar(value))
    if (this.enclosing.has(value)) this.refuse("cyclic_payload", "contains itself. Pass an id in place of the cycle")
    if (this.enclosing.size >= maxPayloadDepth) {
      this.refuse("payload_too_deep", `nests more than ${maxPayloadDepth} levels deep. Flatten it`)
    }
    this.enclosing.add(value)
    const part = this.object(value)
    this.enclosing.delete(value)
    return part
  }

  private scalar(value: unknown): unknown {
    if (typeof value === "function" || typeof value === "symbol") {
      if (this.asJson && this.path.length > 0) return undefined
      this.refuse("invalid_payload", `is a ${typeof value}, which cannot be stored. Pass data`)
    }
    if (!this.asJson) return value
    if (typeof value === "bigint") this.refuse("invalid_payload", "is a bigint, which JSON cannot hold. Pass a string")
    if (typeof value === "number") return Number.isFinite(value) ? value + 0 : null
    return value
  }

  private object(value: object): Part {
    if (NodeTypeId in value) {
      this.refuse(
        "invalid_payload",
        "is a Node. Make it a step of Node.steps() and pass its result, or join nodes with Node.all"
      )
    }
    if (isUnfinished(value)) this.refuse("invalid_payload", `is ${unfinishedChain.slice(0, -1)}`)
    if (Redacted.isRedacted(value)) return this.instance(value)
    if (this.asJson && hasToJson(value)) {
      const json = value.toJSON()
      if (json !== value) return this.part(json)
    }
    if (Array.isArray(value)) return this.array(value)
    if (isPlainObject(value)) return this.fields(value, Object.keys(value))
    if (!this.asJson) return this.instance(value)
    if (value instanceof Error) {
      return this.part(Object.assign({ name: value.name, message: value.message }, value))
    }
    // A Map, a Set and their like keep their content where JSON does not look.
    if (Object.prototype.toString.call(value) !== "[object Object]") {
      this.refuse("invalid_payload", `is a ${kindOf(value)}, which JSON cannot hold. Pass an array or a plain object`)
    }
    return this.fields(value, Object.keys(value))
  }

  private array(value: ReadonlyArray<unknown>): Part {
    const items: Array<Part> = []
    for (let index = 0; index < value.length; index++) {
      const item = this.member(value, String(index))
      items.push(this.asJson && isAbsent(item) ? constant(null) : item)
    }
    return { _tag: "Array", items }
  }

  private fields(value: object, keys: ReadonlyArray<string>): Part {
    const fields: Array<readonly [string, Part]> = []
    for (const key of keys) {
      const member = this.member(value, key)
      if (!this.asJson || !isAbsent(member)) fields.push([key, member])
    }
    return { _tag: "Object", fields }
  }

  private member(owner: object, key: string): Part {
    this.path.push(key)
    const descriptor = Object.getOwnPropertyDescriptor(owner, key)
    if (descriptor !== undefined && !("value" in descriptor)) {
      this.refuse("invalid_payload", "is a getter or setter, which may answer differently each time. Pass its value")
    }
    const part = this.part(descriptor?.value)
    this.path.pop()
    return part
  }

  private instance(value: object): Part {
    if (!holdsPlanned(value)) return constant(value)
    if (Redacted.isRedacted(value)) {
      const wrap = (secret: unknown) => Redacted.make(secret, { label: value.label })
      return { _tag: "Wrapped", inner: this.part(Redacted.value(value)), wrap }
    }
    if (Option.isOption(value)) return { _tag: "Wrapped", inner: this.member(value, "value"), wrap: Option.some }
    return this.refuse("invalid_payload", `is a ${kindOf(value)} with a planned value inside. Build it in Node.map`)
  }

  private refuse(code: GraphBuildErrorCode, problem: string): never {
    const shown = this.path.length > 8 ? `${this.path.slice(0, 8).join(".")}...` : this.path.join(".")
    const subject = shown === "" ? "The value" : `"${shown}" in the value`
    const message = `${subject} given to "${this.node}" ${problem}.`
    throw new GraphBuildError({ code, node: this.node, path: [...this.path], message })
  }
}

const capture = (value: unknown, node: string, asJson: boolean): Template => {
  const walk = new Capture(node, asJson)
  return { root: walk.part(value), references: walk.references }
}

/**
 * Captures what a node carries, if anything. A value or an error becomes its JSON projection. A payload keeps its
 * class instances, since the callee's schema encodes them. Throws a GraphBuildError that names `node`.
 */
export const captureInput = (ast: Ast, node: string): Template | undefined => {
  if (ast._tag === "Succeed") return capture(ast.value, node, !ast.keepsTypes)
  if (ast._tag === "Fail") return capture(ast.error, node, true)
  if (ast._tag === "ActionCall" || ast._tag === "FlowCall") return capture(ast.payload, node, false)
  return undefined
}
