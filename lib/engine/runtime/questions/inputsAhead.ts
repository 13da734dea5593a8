/**
 * Notices a step whose input has changed behind a question. Say a question shows 100, and `pay` is to be given
 * `amount: 100`. That is recorded with the question, so an `amount` of 10,000 is found though the wording is the same.
 */
import { groupBy } from "effect/Array"
import * as Exit from "effect/Exit"
import { memoize } from "effect/Function"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import { buildUnguarded } from "../../../flow/graph/build.ts"
import { inlinePayload } from "../../../flow/graph/calls.ts"
import { positionOf } from "../../../flow/graph/earlier.ts"
import { subtreeOf } from "../../../flow/graph/gates.ts"
import { graphOfItem } from "../../../flow/graph/loops.ts"
import type { GraphNode } from "../../../flow/graph/model.ts"
import { tag as questionTag } from "../../../flow/human/ask.ts"
import type { Wording } from "../../../flow/human/wording.ts"
import { attempt } from "../../../flow/interpreter/values.ts"
import { sha256 } from "../../../plan/digest.ts"
import * as Planned from "../../../plan/Planned.ts"
import { type Part, resolve } from "../../../plan/template.ts"
import type { InputsAhead, WaitDetail } from "../../../store/entries.ts"
import { hasSucceeded, ItemResults, type Nodes } from "../round/Nodes.ts"
import { isCurrentTime } from "./sameWording.ts"

/** A number or a text in the input of a call. Those that a later question shows have its tag for a name. */
interface Field {
  /** The action and the path, such as `pay: order.amount`. */
  readonly name: string
  readonly value: string | number
  readonly digest: string
  readonly isIrreversible: boolean
}

export interface ChangedInput extends Field {
  /** The digests of the values that this field no longer has in any call. */
  readonly lost: ReadonlyArray<string>
  /** Its call has neither succeeded nor been skipped. */
  readonly isPending: boolean
}

/** These bound the work that one question or child costs in a very large plan. */
const mostNodes = 500
const mostFields = 500
const mostDepth = 8
const mostItems = 50

const digestOf = (value: string | number) => sha256(String(value)).slice(0, 12)

/** The numbers and texts in a value, with their paths. The items of an array have one path, so their order is free. */
const leavesOf = (value: unknown, path: ReadonlyArray<string> = []): Array<[string, string | number]> => {
  if (typeof value === "bigint") return leavesOf(String(value), path)
  if (typeof value === "string" || typeof value === "number")
    return isCurrentTime(String(value)) ? [] : [[path.filter(Boolean).join("."), value]]
  if (typeof value !== "object" || value === null || Redacted.isRedacted(value) || ArrayBuffer.isView(value)) return []
  if (path.length >= mostDepth) return []
  return Object.entries(value).flatMap(([key, part]) => leavesOf(part, [...path, Array.isArray(value) ? "" : key]))
}

/** A word of a sentence counts only if it has a digit or an @. "Refund" in a prompt says nothing of `reason: "Refund"`. */
const valuesInText = (text: string) => [
  ...(text.match(/[\w@][\w@.+-]*\w|\d/g) ?? []).filter((word) => /[\d@]/.test(word)),
  ...(text.match(/(?:(?<!\w)-)?\d+(?:,\d{3})*(?:\.\d+)?/g) ?? []).map((number) => Number(number.replaceAll(",", "")))
]

const valuesShown = ({ prompt, promptParts, context }: Wording) =>
  leavesOf([prompt, context, Array.isArray(promptParts) && promptParts.filter((_, at) => at % 2 === 1)]).flatMap(
    ([, leaf]) => [leaf].concat(valuesInText(String(leaf)))
  )

const digestsShown = (wording: Wording): ReadonlySet<string> => new Set(valuesShown(wording).map(digestOf))

type Results = ReadonlyMap<number, unknown>

const workedOut = new WeakMap<GraphNode, { readonly value: unknown }>()

/** A node's result, if it has one or needs no step to get one, as when a `map` takes a fee off the amount. */
const resultOf = (node: GraphNode, results: Results): { readonly value: unknown } | undefined => {
  const { ast, children, index, reads } = node
  if (results.has(index)) return { value: results.get(index) }
  if (ast._tag === "AndThen" || ast._tag === "Steps") return resultOf(children.at(-1)!, results)
  if (workedOut.has(node) || !["Succeed", "Map", "All"].includes(ast._tag)) return workedOut.get(node)
  if (![...reads, ...children].every((other) => readFrom(other, results))) return undefined
  const members = children.map((child) => [child.name, resultOf(child, results)!.value] as const)
  const made = attempt(() => {
    if (ast._tag === "Map") return ast.f(members[0]![1] as never)
    return ast._tag === "All" ? Object.fromEntries(members) : inputOf(node, results)
  })
  return Exit.isSuccess(made) ? workedOut.set(node, made).get(node) : undefined
}

/** A template reads its loop's list for one item, so the whole list tells nothing of that. */
const readFrom = (read: GraphNode, results: Results) => {
  const result = resultOf(read, results)
  return read.role === "list" && Array.isArray(result?.value) ? undefined : result
}

/** A node's input. What it reads from a step that has not settled stays a placeholder. */
export const inputOf = ({ input, reads }: Pick<GraphNode, "input" | "reads">, results: Results): unknown => {
  const known = new Map(reads.map((read) => [(read.original ?? read).id, readFrom(read, results)]))
  const resolved = attempt(() => input && resolve(input, (id) => (known.get(id) ?? { value: Planned.make(id) }).value))
  return Exit.isSuccess(resolved) ? resolved.value : undefined
}

/** Lists the planned parts of each `Node.text` beside it, since a question may have shown one of them. */
const withTextParts = (part: Part): Part => {
  if (part._tag === "Text")
    return { _tag: "Array", items: [part, ...part.items.filter(({ _tag }) => _tag === "Reference")] }
  if (part._tag === "Array") return { ...part, items: part.items.map(withTextParts) }
  return part._tag === "Object" ? { ...part, fields: part.fields.map(([key, one]) => [key, withTextParts(one)]) } : part
}

/** Those of a step, or of the irreversible steps that a child or a next round would plan. `above` ends a recursion. */
const fieldsOf = (node: GraphNode, results: Results, above: Set<string>): ReadonlyArray<Field> => {
  const { ast, reads } = node
  if (ast._tag === "ActionCall") {
    const { name: action, kind, tier } = ast.action
    const isIrreversible = tier === "irreversible"
    const field = (name: string, value: Field["value"]) => ({ name, value, digest: digestOf(value), isIrreversible })
    const input = inputOf({ reads, input: { ...node.input!, root: withTextParts(node.input!.root) } }, results) ?? {}
    if (kind === "question") return valuesShown(input as Wording).map((value) => field(questionTag, value))
    const leaves = kind !== "user" ? [] : leavesOf(input).slice(0, mostFields)
    return leaves.map(([path, value]) => field(`${action}: ${path}`, value))
  }
  if (ast._tag === "ForEach") return fieldsOfItems(node, results, above)
  if (ast._tag !== "FlowCall" || ast.mode === "inline" || above.has(ast.flow._tag)) return []
  above.add(ast.flow._tag)
  const planFor = (payload: () => unknown) => {
    const graph = attempt(() => buildUnguarded(ast.flow, payload()))
    return Exit.isSuccess(graph) ? graph.value.nodes.slice(0, mostNodes) : []
  }
  // The plan for placeholders may differ from the real one. It is always listed, so that its values are not missed later.
  const supposed = reads.length > 0 ? planFor(() => inlinePayload(ast.flow, node.input!, node.id)) : []
  const real = reads.every((read) => readFrom(read, results)) ? planFor(() => inputOf(node, results)) : []
  return [...supposed, ...real]
    .flatMap((inner) => fieldsOf(inner, new Map(), above))
    .filter(({ name, isIrreversible }) => isIrreversible || name === questionTag)
}

/** Those of the first items of a loop, once its list is known. A question often shows the list. */
const fieldsOfItems = (loop: GraphNode, results: Results, above: Set<string>): ReadonlyArray<Field> => {
  const source = loop.children[0]!
  const list = resultOf(source, results)?.value
  if (!Array.isArray(list)) return []
  const nodes = [...subtreeOf(loop, { childrenOf: ({ children }) => children })].sort((a, b) => a.index - b.index)
  const fields: Array<Field> = []
  for (let index = 0; index < Math.min(list.length, mostItems) && fields.length < mostFields; index++) {
    const ofItem = new ItemResults(results).set(source.index, { item: list[index], index })
    const copies = graphOfItem({ nodes }, loop, index).nodes.slice(1, mostNodes)
    fields.push(...copies.flatMap((node) => fieldsOf(node, ofItem, new Set(above))))
  }
  return fields
}

const knownFields = memoize<Nodes, Map<GraphNode, ReadonlyArray<Field>>>(() => new Map())

const fieldsAt = (nodes: Nodes, node: GraphNode) => {
  const fields = knownFields(nodes).get(node) ?? fieldsOf(node, nodes.results, new Set())
  const needed = node.kind === "ForEach" ? [node] : node.reads
  if (needed.every(({ index }) => nodes.results.has(index))) knownFields(nodes).set(node, fields)
  return fields
}

/** The nodes that are written after this one, the nearest first. An undo does not act on an answer, so it is left out. */
const nodesAfter = (nodes: Nodes, nodeId: string | undefined): ReadonlyArray<GraphNode> => {
  const found: Array<GraphNode> = []
  const add = (node: GraphNode): boolean =>
    node.role === "undo" || (found.push(node) < mostNodes && node.children.every(add))
  for (let node = nodes.nodeAt(nodeId); node?.parent; node = node.parent) {
    const isFollowed = ["first", "subject", "protected", "step", "list"].includes(node.role!)
    const next = node.role === "step" ? positionOf(node) + 1 : 1
    if (isFollowed && !node.parent.children.slice(next, next + mostNodes).every(add)) break
  }
  return found
}

const record = (fields: ReadonlyArray<Field>, values: ReadonlySet<string>): InputsAhead | undefined => {
  const names = new Set(fields.filter(({ digest }) => values.has(digest)).map(({ name }) => name))
  names.delete(questionTag)
  const inputs: Record<string, Array<string>> = {}
  for (const { name, digest } of fields) if (names.has(name)) (inputs[name] ??= []).push(digest)
  return names.size > 0 ? inputs : undefined
}

/** What to record with a question. `earlier` is the record of its last wording or attempt, which a deploy may predate. */
export const inputsAfterQuestion = (
  nodes: Nodes,
  nodeId: string | undefined,
  wording: Wording,
  earlier: InputsAhead | undefined
): InputsAhead | undefined => {
  const fields = nodesAfter(nodes, nodeId).flatMap((node) => fieldsAt(nodes, node))
  const inputs = record(fields, digestsShown(wording))
  return earlier ? { ...earlier, ...inputs } : inputs
}

/** What to record with a child, which may show its payload in a question. Most never ask, so no other plan is built. */
export const inputsAfterChild = (nodes: Nodes, nodeId: string | undefined, payload: unknown) => {
  const fields = nodesAfter(nodes, nodeId)
    .filter(({ ast }) => ast._tag === "ActionCall" && ast.action.tier === "irreversible")
    .flatMap((node) => fieldsAt(nodes, node))
  const given = fields.length === 0 ? [] : leavesOf(payload).slice(0, mostFields)
  return record(fields, new Set(given.map(([, value]) => digestOf(value))))
}

/**
 * Compares a wait's record with the running code. Gives nothing if every recorded value is still in place, which then
 * holds for the rest of the drive. `payingStep` is a node whose step has come to an irreversible action inside it.
 */
export const changedInputs = (
  nodes: Nodes,
  { node: nodeId, inputsAhead }: WaitDetail,
  payingStep?: string
): ReadonlyArray<ChangedInput> | undefined => {
  if (!inputsAhead) return undefined
  const unmatched = new Map(Object.entries(inputsAhead).map(([name, digests]) => [name, [...digests]]))
  const changed: Array<ChangedInput> = []
  // A new value that another question shows on the way has an approval of its own.
  const askedAgain = new Set<string>()
  for (const node of nodesAfter(nodes, nodeId)) {
    // A handoff has succeeded before its round has done anything.
    const isHandoff = node.ast._tag === "FlowCall" && node.ast.mode === "handoff"
    const hasRun = !isHandoff && hasSucceeded(nodes.history.nodes.get(node.id))
    const isSkipped = nodes.seenAt(node.index) === "skipped"
    for (const field of fieldsAt(nodes, node)) {
      const { name, digest, isIrreversible } = field
      const lost = unmatched.get(name)
      if (name === questionTag && !isSkipped) askedAgain.add(digest)
      else if (lost?.includes(digest)) lost.splice(lost.indexOf(digest), 1)
      else if (lost && !askedAgain.has(digest) && (isIrreversible || node.id === payingStep))
        changed.push({ ...field, lost, isPending: !hasRun && !isSkipped })
    }
  }
  return [...unmatched.values()].some((lost) => lost.length > 0) ? changed : undefined
}

/** The wording with the new values of the inputs that it showed, or nothing if no step is yet to be given one. */
export const withChangedInputs = (wording: Wording, changes: ReadonlyArray<ChangedInput>): Wording | undefined => {
  if (changes.length === 0) return undefined
  const shown = digestsShown(wording)
  const unseen = changes.filter(({ lost }) => lost.some((old) => shown.has(old)))
  if (!unseen.some(({ isPending }) => isPending)) return undefined
  const byName = Object.entries(groupBy(unseen, ({ name }) => name)).map(([name, fields]) => {
    const values = [...new Set(fields.map(({ value }) => value))]
    return [name, values.length > 1 ? values : values[0]!] as const
  })
  const { prompt, promptParts, context } = wording
  const others = Predicate.isObject(context) ? (context as object) : context !== undefined && { context }
  return { prompt, ...(promptParts && { promptParts }), context: { ...others, ...Object.fromEntries(byName) } }
}
