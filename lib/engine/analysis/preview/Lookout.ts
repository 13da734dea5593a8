/** Surveys a round together with the children and the next rounds that it would start. */
import * as Context from "effect/Context"
import * as Exit from "effect/Exit"
import { SuspendOnFailure } from "../../../flow/Flow/annotations.ts"
import { isOutcome } from "../../../flow/Flow/outcome.ts"
import type * as Graph from "../../../flow/Graph.ts"
import { failureIsObserved } from "../../../flow/interpreter/verdict.ts"
import type { FlowCallee } from "../../../plan/ast.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { isHandoff, OtherFlows } from "../lookahead.ts"
import { blankLedger } from "../../runtime/round/Ledger.ts"
import { detailOf, Waits } from "../../runtime/round/Waits.ts"
import { any, atMost, both, byHorizon, certain, type Chance, chance, ifTrouble, impossible, may } from "./chance.ts"
import { never, type Prospect, prospects, will } from "./chance.ts"
import { type Ground, Survey } from "./Survey.ts"
import { prospectOfSystemAction } from "./waitsAhead.ts"

/** What a dry run has found of a round. */
export interface Standing extends Omit<Ground, "call"> {
  readonly waits: Waits
  /** The prospect of a call that the dry run came to. */
  readonly ofBegun: (node: Graph.GraphNode) => Prospect | undefined
  /** How a node's child would end, if that has begun and the command lets it go on too. */
  readonly ofFreedChild: (node: Graph.GraphNode) => Prospect | undefined
}

export interface Sighting {
  readonly survey: Survey
  /** The flows that its calls would start. One whose plan cannot be known yet has no sighting. */
  readonly beyond: ReadonlyMap<Graph.GraphNode, Sighting | undefined>
  /** The chance of each handoff and park to be what ends the round. */
  readonly turns: ReadonlyMap<Graph.GraphNode, Chance>
  /** How the run ends, in this round or a later one. */
  readonly ending: Prospect
}

const none = () => undefined

const parked: Prospect = { succeeds: chance(never, may), fails: chance(never, ifTrouble) }

const isTurn = (node: Graph.GraphNode) =>
  isHandoff(node) || (node.ast._tag === "Succeed" && node.ast.outcome === "park")

/** Such a one is handed on to the next round. */
const isUnreadSignal = (wait: WaitState) => {
  const { readers, question } = detailOf(wait)
  return wait.state === "done" && wait.name.startsWith("WaitFor/") && !readers && !question
}

const chanceToEndRound = (survey: Survey, { exitOf }: Standing, node: Graph.GraphNode): Chance => {
  const { root } = survey
  const [own, whole] = [exitOf(node), exitOf(root)]
  if (whole)
    return own && Exit.isSuccess(own) && Exit.isSuccess(whole) && own.value === whole.value ? certain : impossible
  const reach = both(survey.reachOf(node), survey.prospectOf(root).succeeds)
  return failureIsObserved(node) ? atMost(may, reach) : reach
}

/** What is left of an ending when the round may hand on to `next` instead. */
const handingOn = (ending: Prospect, turn: Chance, next: Prospect): Prospect => {
  const bound = (at: keyof Chance) => {
    if (turn[at] < may) return will
    return turn[at] === will || next.succeeds[at] === will ? next.succeeds[at] : may
  }
  return { succeeds: both(ending.succeeds, byHorizon(bound)), fails: any(ending.fails, both(turn, next.fails)) }
}

/** How a flow ends for the run that awaits it. One that parks on a failure does not fail. */
export const endingFromOutside = ({ annotations }: Pick<FlowCallee, "annotations">, { ending }: Sighting): Prospect =>
  Context.get(annotations, SuspendOnFailure) ? { ...ending, fails: atMost(ifTrouble, ending.fails) } : ending

export class Lookout {
  readonly #others = new OtherFlows()

  constructor(readonly now: () => number) {}

  /** `around` are the flows that have been entered on the way here, which is how a loop is noticed. */
  sight(graph: Graph.Graph, standing: Standing, around: ReadonlyArray<string> = []): Sighting {
    const beyond = new Map<Graph.GraphNode, Sighting | undefined>()
    const call: Ground["call"] = (node, input, isKnown) => {
      const { ast } = node
      const begun = standing.ofBegun(node)
      if (ast._tag === "ActionCall")
        return begun ?? prospectOfSystemAction(ast.action.kind, input, standing.waits, node) ?? prospects.step
      if (begun === prospects.wait || ast._tag !== "FlowCall") return standing.ofFreedChild(node) ?? prospects.wait
      const signals = isHandoff(node) ? standing.waits.all().filter(isUnreadSignal) : []
      const other = isKnown ? this.#enter(ast.flow, input, around, signals) : undefined
      beyond.set(node, other)
      return isHandoff(node) ? { succeeds: certain, fails: impossible } : (other?.ending ?? prospects.unseen)
    }
    // A handoff is looked into even if the dry run has settled it.
    const exitOf: Ground["exitOf"] = (node) => (isHandoff(node) ? undefined : standing.exitOf(node))
    const survey = new Survey(graph, { stateOf: standing.stateOf, exitOf, call })

    const turns = new Map(graph.nodes.filter(isTurn).map((node) => [node, chanceToEndRound(survey, standing, node)]))
    const { result, ...whole } = survey.prospectOf(survey.root)
    const value = result?.value
    let ending: Prospect = whole
    for (const [node, turn] of turns) {
      ending = handingOn(ending, turn, isHandoff(node) ? (beyond.get(node)?.ending ?? prospects.unseen) : parked)
    }
    const isPlain = result && turns.size === 0
    const given = isOutcome(value) && value._tag === "Done" ? value.value : value
    return { survey, beyond, turns, ending: isPlain ? { ...ending, result: { value: given } } : ending }
  }

  #enter(flow: FlowCallee, input: unknown, around: ReadonlyArray<string>, signals: ReadonlyArray<WaitState>) {
    const graph = this.#others.planOf(flow, input, around)
    if (!graph) return undefined
    const standing = {
      exitOf: none,
      stateOf: none,
      ofBegun: none,
      ofFreedChild: none,
      waits: new Waits(signals, blankLedger(0, false), this.now)
    }
    const sighting = this.sight(graph, standing, [...around, flow._tag])
    return { ...sighting, ending: endingFromOutside(flow, sighting) }
  }
}
