/**
 * Gathers the mistakes in one flow, from its source and from its builds. A build is for a made-up payload, which the body
 * may rightly reject or make nonsense of. So a build counts only where it shows something that no payload could excuse.
 */
import * as Schema from "effect/Schema"
import { thrownAt } from "../../../../flow/declaredAt.ts"
import type * as Flow from "../../../../flow/Flow/model.ts"
import { type Graph, type GraphNode, refusals } from "../../../../flow/Graph.ts"
import { calleeOf } from "../../../../flow/graph/calls.ts"
import { callbacksOf } from "../../../../flow/graph/placeholders/Guard.ts"
import { locatePlace } from "../../../../flow/graph/placeholders/refusal.ts"
import { membersOf, typesOf, writtenFields } from "../../../../flow/graph/placeholders/resultTypes.ts"
import type { Place } from "../../../../flow/graph/placeholders/Trace.ts"
import { GraphBuildError } from "../../../../plan/GraphBuildError.ts"
import type { Reference } from "../../../../plan/Planned.ts"
import type { Part } from "../../../../plan/template.ts"
import { isPlainObject } from "../../../../plan/values.ts"
import { type Field, fieldsOf, fieldsOfAnyMember, findMisspeltKey, hintFor, meantBy, namesOf } from "./fields.ts"
import { type Mistake, nameOf, SourceSearch } from "./SourceSearch.ts"

export const describeMistake = ({ at, what }: Mistake): string => (at ? `At ${at.path}:${at.line}: ${what}` : what)

const undefinedVariable = /^[\w$]+ is not defined$|before initialization$/

/** What the library says of a use of it that is wrong for any payload. */
const misuse =
  /a (promise|planned value), not a node|must be a function that gives|is a tagged template|not a field of its payload/

const givesNothing = /\bundefined\b/

/** The refusals that are about how a plan is written. The others, such as a race of nothing, may be due to its payload. */
const shapeCodes = new Set<GraphBuildError["code"]>([
  "invalid_continuation",
  "invalid_all_member",
  "invalid_step",
  "invalid_loop",
  "invalid_undo",
  "recursion_requires_boundary",
  "placement_requires_boundary",
  "effect_outside_envelope",
  "effect_mode_widening",
  "effect_tier_widening",
  "capability_outside_grant"
])

const mostVariations = 24

const withValue = (whole: unknown, [key, ...rest]: ReadonlyArray<string>, value: unknown): unknown => {
  if (key === undefined) return value
  return isPlainObject(whole) ? { ...whole, [key]: withValue(whole[key], rest, value) } : whole
}

export class FlowMistakes {
  readonly #source = new SourceSearch()
  readonly #thrown: Array<unknown> = []
  readonly #inPlans = new Map<string, Place>()
  #hasPlan = false

  constructor(readonly flow: Flow.Any) {
    this.#source.readFlow(flow)
  }

  /** Payloads like this one that take the other way at a test in the source, such as `cents > 50_000`. */
  variationsOf(payload: unknown): ReadonlyArray<unknown> {
    return this.#source.comparisons
      .flatMap(({ path, value }) =>
        (typeof value === "number" ? [value - 1, value, value + 1] : [value]).map((one) =>
          withValue(payload, path, one)
        )
      )
      .filter(Schema.is(this.flow.payloadSchema))
      .slice(0, mostVariations)
  }

  noteThrown(thrown: unknown): void {
    this.#thrown.push(thrown)
  }

  notePlan(graph: Graph): void {
    const { nodes } = graph
    const [refusal] = refusals(graph)
    if (refusal) this.noteThrown(refusal)
    else this.#hasPlan = true
    for (const node of nodes) for (const callback of callbacksOf(node)) this.#source.readCallback(callback)
    for (const node of nodes) {
      const callee = calleeOf(node.ast)
      const fields = callee && fieldsOf(membersOf(callee.payloadSchema.ast))
      if (fields) this.#checkPassedOn(node, fields)
      if (node.input) this.#checkInput(node, node.input.root, fields, true)
    }
  }

  all(): ReadonlyArray<string> {
    const inPlans = [...this.#inPlans].map(([what, place]) => ({ at: locatePlace(place), what }))
    const found = [...this.#source.mistakes(), ...inPlans]
    // What the source shows is most often why a build threw, and is better put.
    const mistakes = found.length > 0 ? found : this.#thrownMistakes()
    return [...new Map(mistakes.toReversed().map((one) => [one.what, describeMistake(one)])).values()].toReversed()
  }

  #thrownMistakes(): ReadonlyArray<Mistake> {
    const isAlways = !this.#hasPlan && new Set(this.#thrown.map(String)).size === 1
    const error = this.#thrown.find(
      (thrown): thrown is Error => thrown instanceof Error && this.#isMistake(thrown, isAlways)
    )
    if (!error) return []
    const place = error instanceof GraphBuildError ? this.#placeOf(error) : undefined
    const at = place ? locatePlace(place) : (thrownAt(error) ?? this.flow.declaredAt)
    return [{ at, what: error.message.replace(/(?<!\.)$/, ".") }]
  }

  /** `isAlways` is whether every payload gave this very error. */
  #isMistake(error: Error, isAlways: boolean): boolean {
    const { name, message } = error
    if (name === "ReferenceError") return undefinedVariable.test(message)
    if (name === "TypeError") {
      return misuse.test(message) || (isAlways && (!this.#takesPayload || /\.[\w$]+ is not a function$/.test(message)))
    }
    if (!(error instanceof GraphBuildError) || !shapeCodes.has(error.code)) return false
    if (misuse.test(message) || this.#placeOf(error)) return true
    // A look-up by a made-up key gives `undefined` too.
    return isAlways && !(this.#takesPayload && givesNothing.test(message))
  }

  /** The code that a refusal is about, if the source shows it. */
  #placeOf({ code, path: [name], message }: GraphBuildError): Place | undefined {
    if (code === "invalid_step" && name !== undefined) return this.#source.placeOfKey(name, "read")
    return givesNothing.test(message) ? this.#source.droppedCalls[0] : undefined
  }

  get #takesPayload(): boolean {
    return Object.keys(this.flow.payloadSchema.fields).length > 0
  }

  /** A name that the source does not spell out came from the payload. */
  #note(place: Place | undefined, what: string): void {
    if (place) this.#inPlans.set(what, place)
  }

  #checkPassedOn({ ast, input }: GraphNode, fields: ReadonlyArray<Field>): void {
    const callee = calleeOf(ast)!
    if (input?.root._tag !== "Object" || this.#source.computed.has(callee)) return
    const given = input.root.fields.map(([key]) => key)
    // Where the flow's own field is optional, the call may be in an arm that is taken only if it is there.
    const missing = fields.find(
      ({ name, isRequired }) => isRequired && !given.includes(name) && !(name in this.flow.payloadSchema.fields)
    )
    if (missing)
      this.#note(
        this.#source.passedOn.get(callee),
        `The payload of ${nameOf(callee)} lacks the field "${missing.name}".`
      )
  }

  #checkInput(node: GraphNode, part: Part, fields: ReadonlyArray<Field> | undefined, isNeeded: boolean): void {
    if (part._tag === "Reference") this.#checkResultField(node, part.reference, isNeeded)
    else if (part._tag === "Wrapped") this.#checkInput(node, part.inner, undefined, isNeeded)
    else if (part._tag === "Array") for (const item of part.items) this.#checkInput(node, item, undefined, isNeeded)
    else if (part._tag === "Text") for (const item of part.items) this.#checkInput(node, item, undefined, true)
    if (part._tag !== "Object") return
    const keys = part.fields.map(([key]) => key)
    const misspelt = fields && findMisspeltKey(keys, fields)
    // An object that is passed on whole may have other fields, beside an optional one that it lacks.
    if (misspelt && meantBy(misspelt, namesOf(fields.filter(({ isRequired }) => isRequired)))) {
      const what = `The payload of ${nameOf(calleeOf(node.ast)!)} has no field "${misspelt}". ${hintFor(misspelt, fields)}`
      this.#note(this.#source.placeOfKey(misspelt, "written"), what)
    }
    for (const [key, member] of part.fields) {
      const field = fields?.find(({ name }) => name === key)
      this.#checkInput(node, member, field && fieldsOf(field.types), field?.isRequired ?? false)
    }
  }

  /** A helper may read a field that only some results have, so that counts only as a slip, or where a value is needed. */
  #checkResultField(node: GraphNode, { node: id, path }: Reference, isNeeded: boolean): void {
    const producer = node.reads.find((read) => read.id === id)
    for (const [depth, key] of path.entries()) {
      const types = typesOf(producer, path.slice(0, depth))
      const fields = fieldsOfAnyMember(types, key)
      if (!fields || namesOf(fields).includes(key)) continue
      const callee = calleeOf(producer!.ast)
      // Which fields a join or a written value has may depend on the payload.
      const isSlip = meantBy(key, namesOf(fields)) !== undefined
      if (!isSlip && (!isNeeded || types.some((type) => writtenFields.has(type)))) return
      const result = callee ? `The result of ${nameOf(callee)}` : "The result"
      // Inside a loop, the path to an item's field begins with "item".
      const [subject, from] = producer!.role === "list" ? ["An item of the list", 1] : [result, 0]
      const what = `${subject} has no field "${path.slice(from, depth + 1).join(".")}". ${hintFor(key, fields)}`
      return this.#note(this.#source.placeOfKey(key, "read", path[depth - 1]), what)
    }
  }
}
