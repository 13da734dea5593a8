/**
 * Walks a plan further than the interpreter can. The interpreter stops at a step that has yet to run. This asks its
 * caller how that step would end, and goes on. `#predict` says what each kind of node means, and must agree with the
 * interpreter's `Walk.ts`.
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import type { Graph, GraphNode } from "../../../flow/graph/model.ts"
import {
  attempt,
  callResult,
  caughtBy,
  checkInlinePayload,
  constantExit,
  listOf
} from "../../../flow/interpreter/values.ts"
import { always, memberName, type Moment, type Settled } from "../../../flow/interpreter/verdict.ts"
import * as Planned from "../../../plan/Planned.ts"
import { resolve } from "../../../plan/template.ts"
import type { NodeState } from "../../../store/entries.ts"
import { goesOnAfter } from "./earlyEnds.ts"
import {
  any,
  atLeast,
  atMost,
  both,
  certain,
  either,
  ifTrouble,
  impossible,
  type Likelihood,
  may,
  never,
  nowAndEver,
  will
} from "./likelihood.ts"
import { endingWith, hasHappened, latest, onlyIf, type Prediction, predictions, someday } from "./prediction.ts"

type Nodes = ReadonlyArray<GraphNode>
type Predicting = Effect.fn.Return<Prediction>

/** How the walk comes to a node. */
interface Arrival {
  /** It is false in the arm that a branch does not take, for example. */
  readonly isReachable: boolean
  /** When the last thing that the node has to wait for ends. */
  readonly moment: Moment
}

/** A call of an action, a child or a next round. */
export interface PlanCall extends Arrival {
  readonly node: GraphNode
  /** Each part that is not known yet is a `Planned`. */
  readonly input: unknown
  readonly isInputKnown: boolean
}

/** A loop, as a call whose input is its list. */
export interface LoopAhead {
  readonly call: PlanCall
  /** How an item would end that has yet to begin. */
  readonly item: Prediction
}

/** What the caller knows or supposes. */
export interface Assumptions {
  /** It is asked in the order of the plan, for every call that the real walk has neither settled nor skipped. */
  readonly predictCall: (call: PlanCall) => Effect.Effect<Prediction>
  /** How a loop would end, once it has its list. */
  readonly predictLoop: (loop: LoopAhead) => Effect.Effect<Prediction>
  /** In the graph of an item: what a node around its loop has given, if that is known. */
  readonly resultAround?: (node: GraphNode) => Prediction["result"]
  /** How far the interpreter has come in this plan. */
  readonly exitOf?: (node: GraphNode) => Exit.Exit<unknown, unknown> | undefined
  readonly stateOf?: (node: GraphNode) => NodeState | undefined
  /** The members that have decided a join, if that is known before they are walked. */
  readonly knownDeciders?: (join: GraphNode) => Nodes | undefined
  /** The same, once they have been walked. `settled` are the members that have ended on record. */
  readonly findDeciders?: (join: GraphNode, settled: ReadonlyArray<Settled>) => Nodes | undefined
  /** Take a value for known even if a step that fails, and is caught, would change it. */
  readonly ignoresTrouble?: boolean
}

/** How many of a join's members must succeed to settle it, and how many must fail. */
export const neededToSettle = ({ ast, children: { length } }: GraphNode) =>
  ast._tag === "Race"
    ? { succeeds: ast.count, fails: ast.mode === "race" ? 1 : length - ast.count + 1 }
    : { succeeds: length, fails: 1 }

/** The `bindPlanned` producers that must succeed before a node begins. All else that it reads is there by its turn. */
export const producersOf = ({ reads, gates }: GraphNode): Nodes =>
  [...reads, ...gates].filter(({ role }) => role === "first")

const allSucceed = (all: ReadonlyArray<Prediction>) => all.map(({ succeeds }) => succeeds).reduce(both, certain)

const behind = (here: Arrival, ...earlier: ReadonlyArray<Prediction>) => ({
  ...here,
  moment: latest([here, ...earlier])
})

export class WalkAhead {
  readonly #predictions: Array<Prediction> = []
  readonly #entries: Array<Likelihood> = []
  /** The error that a catch hands to its arm, by the node that it protects. */
  readonly #errors = new Map<GraphNode, Prediction["result"]>()

  private constructor(
    readonly graph: Graph,
    readonly assume: Assumptions
  ) {}

  static of(graph: Graph, assume: Assumptions): Effect.Effect<WalkAhead> {
    const walk = new WalkAhead(graph, assume)
    return Effect.as(walk.#visit(walk.root, { isReachable: true, moment: always }), walk)
  }

  get root(): GraphNode {
    return this.graph.nodes.at(-1)!
  }

  /** The graph of an item has only its own nodes. What they read of those around its loop has come already. */
  readonly predictionOf = (node: GraphNode): Prediction =>
    this.#predictions[node.index] ?? {
      ...predictions.success,
      result: this.assume.resultAround?.(node),
      moment: always
    }

  /** The likelihood that a node begins, once its parent has. */
  entryOf(node: GraphNode): Likelihood {
    return this.#entries[node.index]!
  }

  /** `turn` is the likelihood that the parent comes to this node. */
  #visit(node: GraphNode, from: Arrival, turn = certain): Effect.Effect<Prediction> {
    return Effect.gen({ self: this }, function* () {
      const producers = producersOf(node).map(this.predictionOf)
      const ready = allSucceed(producers)
      const entry = (this.#entries[node.index] = both(turn, ready))
      const here = { ...behind(from, ...producers), isReachable: from.isReachable && entry.ever > never }
      const known = this.#fromRealWalk(node)
      if (known) for (const child of node.children) yield* this.#visit(child, here)
      return (this.#predictions[node.index] = known ?? onlyIf(ready, yield* this.#predict(node, here)))
    })
  }

  #fromRealWalk(node: GraphNode): Prediction | undefined {
    const exit = this.assume.exitOf?.(node)
    // The exit of a node that has failed does not tell an error from a defect, so its cause is of no use.
    if (exit) return Exit.isSuccess(exit) ? endingWith(exit) : predictions.failure
    return this.assume.stateOf?.(node) === "skipped" ? predictions.neverEnds : undefined
  }

  *#predict(node: GraphNode, here: Arrival): Predicting {
    const { ast, children } = node
    switch (ast._tag) {
      case "Succeed":
      case "Fail":
      case "ActionCall":
        return yield* this.#leaf(node, here)
      case "FlowCall":
        return yield* children.length === 0 ? this.#leaf(node, here) : this.#inlineFlow(node, here)
      case "Map":
        return this.#compute(yield* this.#visit(children[0]!, here), ast.f)
      case "AndThen": {
        if (ast.mode === "bind") return yield* this.#all(node, here)
        const first = yield* this.#visit(children[0]!, here)
        return this.#inOrder(first, yield* this.#visit(children[1]!, behind(here, first), first.succeeds))
      }
      case "Steps":
        return yield* this.#steps(node, here)
      case "ForEach":
        return yield* this.#loop(node, here)
      case "Branch":
        return yield* this.#branch(node, here, ast.predicate)
      case "Catch":
        return yield* this.#catch(node, here, ast.error !== undefined)
      case "Undo": {
        // An undo runs in a round of its own, once this one has failed.
        const done = yield* this.#visit(children[0]!, here)
        yield* this.#visit(children[1]!, here, impossible)
        return done
      }
      case "All":
        return yield* this.#all(node, here)
      case "Race":
        return yield* this.#race(node, here, ast.mode === "quorum")
      default:
        return ast satisfies never
    }
  }

  /** It is `known` only if all that it reads is. Reading it may then throw, as it would in the real walk. */
  #inputOf({ input, reads }: GraphNode) {
    const valueOf = (read: GraphNode) =>
      read.index < this.graph.nodes[0]!.index
        ? this.predictionOf(read).result
        : read.role === "protected"
          ? this.#errors.get(read)
          : read.role === "list"
            ? undefined
            : this.predictionOf(read).result
    const values = new Map(reads.map((read) => [(read.original ?? read).id, valueOf(read)]))
    const { outerResults: outer } = this.graph
    const otherwise = (id: string) => ({ value: outer?.has(id) ? outer.get(id) : Planned.make(id) })
    const exit = attempt(() => input && resolve(input, (id) => (values.get(id) ?? otherwise(id)).value))
    return { exit, isKnown: [...values.values()].every(Boolean) }
  }

  *#leaf(node: GraphNode, here: Arrival): Predicting {
    const { exit, isKnown } = this.#inputOf(node)
    const input = Exit.isSuccess(exit) ? exit.value : undefined
    const inputMoment = latest([...node.gates, ...node.reads].map(this.predictionOf))
    if (isKnown && Exit.isFailure(exit)) return endingWith(exit, inputMoment)
    if (node.kind === "Succeed" || node.kind === "Fail") {
      if (isKnown) return endingWith(constantExit(node, input), inputMoment)
      return { ...predictions[node.kind === "Fail" ? "failure" : "success"], moment: inputMoment }
    }
    const called = yield* this.assume.predictCall({ ...here, node, input, isInputKnown: isKnown })
    return { ...called, moment: latest([called, { moment: inputMoment }]) }
  }

  *#inlineFlow(node: GraphNode, here: Arrival): Predicting {
    const { exit, isKnown } = this.#inputOf(node)
    const isChecked = isKnown && node.reads.length > 0
    const check = isChecked && Exit.isSuccess(exit) ? attempt(() => checkInlinePayload(node, exit.value)) : exit
    const start = endingWith(isChecked ? check : Exit.void, always)
    const body = yield* this.#visit(node.children[0]!, here, start.succeeds)
    return this.#compute(this.#inOrder(start, body), (value) => callResult(node, value))
  }

  *#steps({ children }: GraphNode, from: Arrival): Predicting {
    const grades: Array<number> = []
    let [here, turn] = [from, certain]
    for (const child of children) {
      const step = yield* this.#visit(child, here, turn)
      grades.push(goesOnAfter(child, this))
      ;[here, turn] = [behind(here, step), atMost(grades.at(-1)!, both(turn, step.succeeds))]
    }
    return children.map(this.predictionOf).reduceRight((rest, step, at) => {
      if (grades[at] !== may) return grades[at] === will ? this.#inOrder(step, rest) : step
      const [succeeds, fails] = [either(certain, rest.succeeds), either(impossible, rest.fails)]
      return this.#inOrder(step, { ...rest, succeeds, fails, result: undefined })
    })
  }

  /** The template stands for any item that has yet to begin. How many of those there are is for the caller to say. */
  *#loop(node: GraphNode, here: Arrival): Predicting {
    const list = this.#compute(yield* this.#visit(node.children[0]!, here), (value) => listOf(node, value))
    const arrival = { ...behind(here, list), isReachable: here.isReachable && list.succeeds.ever > never }
    const item = yield* this.#visit(node.children[1]!, arrival, list.succeeds)
    const call = { ...arrival, node, input: list.result?.value, isInputKnown: list.result !== undefined }
    return this.#inOrder(list, yield* this.assume.predictLoop({ call, item }))
  }

  *#branch({ children }: GraphNode, here: Arrival, predicate: (value: never) => unknown): Predicting {
    const [yes, no] = [children[1]!, children[2]!]
    const subject = yield* this.#visit(children[0]!, here)
    // A run keeps to the arm that it has taken, even if the predicate would now say otherwise.
    const [kept] = this.#keptByRealWalk([yes, no]) ?? []
    const decision = this.#compute(subject, kept ? () => kept === yes : predicate)
    const taken = decision.result && (decision.result.value ? yes : no)
    const turnOf = (arm: GraphNode) => atMost(taken ? (arm === taken ? will : never) : may, decision.succeeds)
    const a = yield* this.#visit(yes, behind(here, subject), turnOf(yes))
    const b = yield* this.#visit(no, behind(here, subject), turnOf(no))
    if (taken) return this.#inOrder(decision, this.predictionOf(taken))
    const [succeeds, fails] = [either(a.succeeds, b.succeeds), either(a.fails, b.fails)]
    return this.#inOrder(decision, { ...this.#failureOf([a, b]), succeeds, fails, moment: latest([a, b]) })
  }

  *#catch(node: GraphNode, here: Arrival, hasSchema: boolean): Predicting {
    const { children } = node
    const tried = yield* this.#visit(children[0]!, here)
    const error = tried.cause && caughtBy(node, tried.cause)
    if (error && Option.isSome(error)) this.#errors.set(children[0]!, { value: error.value })
    // Had this catch passed over a failure in the real walk, it would have settled there too.
    const isCaught = this.assume.exitOf?.(children[0]!) !== undefined
    const isPassedOver = error ? Option.isNone(error) : tried.defects === "all"
    const isInDoubt = !isCaught && !error && !isPassedOver && (hasSchema || tried.defects === "some")
    // A step that has yet to run may fail in some other way than the one foreseen.
    const otherwise = isCaught || hasHappened(tried) ? never : ifTrouble
    const [enters, escapes] = isInDoubt ? [may, may] : isPassedOver ? [otherwise, will] : [will, otherwise]

    const turn = atMost(enters, tried.fails)
    const arm = onlyIf(turn, yield* this.#visit(children[1]!, behind(here, tried), turn))
    const winners = [tried, arm].filter(({ succeeds }) => this.#counts(succeeds))
    return {
      ...this.#failureOf([{ ...tried, fails: atMost(escapes, tried.fails) }, arm]),
      succeeds: any(tried.succeeds, arm.succeeds),
      result: winners.length === 1 ? winners[0]!.result : undefined,
      moment: latest(this.#counts(turn) ? [tried, arm] : [tried])
    }
  }

  /** An `all`, or the two halves of a `bindPlanned`. The first failure settles it. */
  *#all(node: GraphNode, here: Arrival): Predicting {
    const { children } = node
    for (const child of children) yield* this.#visit(child, here)
    const isFailing = (member: GraphNode) => this.predictionOf(member).fails.ever === will
    const mayBeDecided = here.isReachable && children.some(isFailing)
    const deciders = mayBeDecided ? (this.assume.knownDeciders?.(node) ?? this.#findDeciders(node)) : undefined
    const first = deciders?.find(isFailing)
    return first ? this.predictionOf(first) : this.#together(children, node.kind === "All")
  }

  *#race(node: GraphNode, here: Arrival, isQuorum: boolean): Predicting {
    const { children } = node
    const known = here.isReachable ? (this.#keptByRealWalk(children) ?? this.assume.knownDeciders?.(node)) : undefined
    const starting = new Set(known ?? children)
    for (const child of children) yield* this.#visit(child, here, starting.has(child) ? certain : impossible)
    const deciders = known ?? (here.isReachable ? this.#findDeciders(node) : undefined)
    if (deciders?.length) return this.#together(deciders, isQuorum)

    const members = children.map(this.predictionOf)
    const enough = (ending: "succeeds" | "fails") =>
      atLeast(
        neededToSettle(node)[ending],
        members.map((member) => member[ending])
      )
    const [succeeds, fails] = [enough("succeeds"), enough("fails")]
    // Where both endings are possible, it depends on which comes first.
    const unless = (own: Likelihood, rival: Likelihood) =>
      nowAndEver((when) => Math.min(own[when], rival[when] >= may ? may : will))
    return {
      succeeds: unless(succeeds, fails),
      fails: unless(fails, succeeds),
      defects: this.#failureOf(members).defects,
      moment: latest([...members, { moment: someday }])
    }
  }

  /** Those of these nodes that the real walk has not given up on, if it has given up on any. */
  #keptByRealWalk(nodes: Nodes): Nodes | undefined {
    const kept = nodes.filter((node) => this.assume.stateOf?.(node) !== "skipped")
    return kept.length < nodes.length ? kept : undefined
  }

  #findDeciders(join: GraphNode): Nodes | undefined {
    const settled = join.children.flatMap((node) => {
      const prediction = this.predictionOf(node)
      const { result, cause, moment, succeeds } = prediction
      const exit = succeeds.ever === never ? cause && Exit.failCause(cause) : result && Exit.succeed(result.value)
      return exit && hasHappened(prediction) ? [{ node, exit, moment: moment! }] : []
    })
    return this.assume.findDeciders?.(join, settled)
  }

  /** All of these must succeed. The result is that of the last, or else that of each by its name. */
  #together(nodes: Nodes, isByName: boolean): Prediction {
    const members = nodes.map(this.predictionOf)
    const named = members.flatMap(({ result }, at) => (result ? [[memberName(nodes[at]!), result.value] as const] : []))
    const byName = named.length === nodes.length ? { value: Object.fromEntries(named) } : undefined
    const result = isByName ? byName : members.at(-1)!.result
    return { ...this.#failureOf(members), succeeds: allSucceed(members), result, moment: latest(members) }
  }

  #inOrder(first: Prediction, second: Prediction): Prediction {
    if (first.succeeds.ever === never) return { ...first, result: undefined }
    const next = onlyIf(first.succeeds, second)
    return { ...next, ...this.#failureOf([first, next]), moment: latest([first, next]) }
  }

  /** Runs a function of the plan on a result, if that is known. */
  #compute(source: Prediction, compute: (value: never) => unknown): Prediction {
    const { result } = source
    const exit = result && attempt(() => compute(result.value as never))
    return exit ? this.#inOrder(source, endingWith(exit, always)) : source
  }

  /** How a node fails that fails whenever one of these does. */
  #failureOf(parts: ReadonlyArray<Prediction>): Pick<Prediction, "fails" | "cause" | "defects"> {
    const possible = parts.filter(({ fails }) => this.#counts(fails))
    const foreseen = parts.flatMap(({ fails, defects }) => (fails.ever >= may ? [defects] : []))
    return {
      fails: parts.map(({ fails }) => fails).reduce(any, impossible),
      cause: possible.length === 1 ? possible[0]!.cause : undefined,
      defects: foreseen.some(Boolean) ? (foreseen.every((defects) => defects === "all") ? "all" : "some") : undefined
    }
  }

  /** Whether something this likely keeps a value from being known. */
  #counts({ ever }: Likelihood): boolean {
    return ever > (this.assume.ignoresTrouble ? ifTrouble : never)
  }
}
