/** The calls that the loaded code's plan has and the recorded one has not, and what each of them may begin. */
import * as Exit from "effect/Exit"
import * as Graph from "../../../flow/Graph.ts"
import { inlinePayload } from "../../../flow/graph/calls.ts"
import { attempt } from "../../../flow/interpreter/values.ts"
import type { PlanNode, StoredPlan } from "../../../store/entries.ts"
import { nodeIds } from "../../../store/history.ts"
import { getOrCreate } from "../../values/maps.ts"
import type { Nodes } from "../round/Nodes.ts"

export interface NewCall {
  readonly nodeId: string
  /** The flow that it starts as a child or hands on to. */
  readonly flow: string | undefined
  /** The actions and flows that it may begin, at any depth. `undefined` means that it may begin anything. */
  readonly begins: ReadonlySet<string> | undefined
  /** An irreversible action among those, or else a flow whose plan is not known. */
  readonly risk: string | undefined
}

/** Other flows are looked into only while their plans have no more nodes than this in all. */
const mostForeignNodes = 20_000

/** Finds the calls that may begin `name`. One more run of the flow `child` is meant to, and is left out. */
export const callsThatBegin = (calls: ReadonlyArray<NewCall>) => {
  const found = new Map<string, ReadonlyArray<NewCall>>()
  return (name: string, child?: string): ReadonlyArray<NewCall> => {
    const mayBegin = ({ flow, begins }: NewCall) =>
      (child === undefined || flow !== child) && (begins?.has(name) ?? true)
    return getOrCreate(found, JSON.stringify([name, child]), () => calls.filter(mayBegin))
  }
}

/** Whether what it begins may be something that cannot be undone. A flow's steps may do such things inside. */
export const isWorthSearching = ({ flow, risk }: NewCall): boolean => flow !== undefined || risk !== undefined

export const isCall = ({ kind, mode }: PlanNode) => kind === "ActionCall" || mode === "child" || mode === "handoff"

/** Groups calls by callee and by the arms that they are in: a call in a branch cannot stand in for one outside it. */
const grouped = ({ nodes }: StoredPlan, known: Map<string, number>) => {
  const arms: Array<number> = []
  // An undo is no call of this round. It has a round of its own, and the repeat guard sees it there.
  const inUndo = new Set<number>()
  const groups = new Map<string, Array<number>>()
  for (let at = nodes.length - 1; at >= 0; at--) {
    const node = nodes[at]!
    const { parent = -1, role, action, mode } = node
    const isArm = role === "then" || role === "else" || role === "failure" || nodes[parent]?.kind === "Race"
    arms[at] = isArm ? getOrCreate(known, `${arms[parent]}/${role}`, () => known.size + 1) : (arms[parent] ?? 0)
    if (role === "undo" || inUndo.has(parent)) inUndo.add(at)
    else if (isCall(node)) getOrCreate(groups, `${arms[at]}/${mode}/${action}`, () => []).push(at)
  }
  return groups
}

/** Builds other flows' plans with placeholders for what their payloads do not have yet. */
export const makeExplorer = (own: string | undefined) => {
  let room = mostForeignNodes
  return (start: Graph.GraphNode): Pick<NewCall, "begins" | "risk"> | undefined => {
    const begins = new Set<string>()
    let risk: string | undefined
    const ahead = [{ node: start, around: [own] }]
    for (const { node, around } of ahead) {
      const { ast, input, id } = node
      if (ast._tag === "ActionCall") {
        begins.add(ast.action.name)
        if (ast.action.tier === "irreversible") risk ??= ast.action.name
      }
      if (ast._tag !== "FlowCall" || ast.mode === "inline" || around.includes(ast.flow._tag)) continue
      begins.add(ast.flow._tag)
      const built = room > 0 && attempt(() => Graph.build(ast.flow, inlinePayload(ast.flow, input!, id)))
      if (!built || Exit.isFailure(built)) return undefined
      room -= built.value.nodes.length
      const inside = [...around, ast.flow._tag]
      for (const inner of built.value.nodes) ahead.push({ node: inner, around: inside })
    }
    return { begins, risk }
  }
}

/** `nodes` are a rehearsal's. Where one of several equal calls is new, all of them are given. */
export const newCalls = (before: StoredPlan, { plan, graph }: Nodes): ReadonlyArray<NewCall> => {
  const known = new Map<string, number>()
  const had = grouped(before, known)
  const gained = [...grouped(plan!, known)].flatMap(([key, all]) =>
    all.length > (had.get(key)?.length ?? 0) ? all : []
  )
  if (gained.length === 0) return []
  const ids = nodeIds(plan!)
  const explore = makeExplorer(plan!.nodes.at(-1)!.action)
  return gained
    .toSorted((a, b) => a - b)
    .map((at): NewCall => {
      const { kind, action, tier } = plan!.nodes[at]!
      const nodeId = ids[at]!
      const risk = tier === "irreversible" ? action : undefined
      if (kind === "ActionCall") return { nodeId, flow: undefined, begins: new Set([action!]), risk }
      const found = graph && explore(graph.nodes[at]!)
      return { nodeId, flow: action, ...(found ?? { begins: undefined, risk: action }) }
    })
}
