/** What the loaded code would make of a run that another engine's database holds. */
import * as Effect from "effect/Effect"
import { outermostLoopAt } from "../../../store/loops/planned.ts"
import { findOpenRun } from "../../../store/queries/openRuns.ts"
import type { Reader } from "../../../store/Reader.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { staleInFamily } from "../../runtime/questions/family.ts"
import { changedInputs, withChangedInputs } from "../../runtime/questions/inputsAhead.ts"
import { questionsOf } from "../../runtime/questions/RoundQuestions.ts"
import { describeStale, staleAnswers } from "../../runtime/questions/staleAnswers.ts"
import { hasSucceeded } from "../../runtime/round/Nodes.ts"
import type { Round } from "../../runtime/round/Round.ts"
import { lookAhead } from "../lookAhead/lookAhead.ts"
import { isCall, isHandoff } from "../lookAhead/nodeKinds.ts"
import { type OpenRun, openRun } from "../openRun.ts"
import { isUsers } from "../recorded.ts"

export interface Trouble {
  readonly cause: "plan_changed" | "not_registered" | "evidence_corrupt"
  /** The flow of the run's current round. */
  readonly flow: string
  readonly message: string
}

export interface RunTrouble extends Trouble {
  readonly id: string
  readonly status: string
}

/** Any step of the user's may have an irreversible one inside, and so may another flow. */
const hasWorkAhead = ({ nodes }: Round) =>
  nodes.plan?.nodes.some((node, at) => {
    // A step of a template has no state, and is as far as its loop.
    const state = nodes.seen[outermostLoopAt(nodes.plan!, at) ?? at]
    if (isHandoff(node)) return state !== "skipped"
    const isWork = isCall(node) && (node.mode === "child" || isUsers(node))
    return isWork && state !== "skipped" && !hasSucceeded(state)
  }) ?? false

/** An open question that still shows a value which a later step would no longer be given. */
const misleadingQuestion = (round: Round) =>
  questionsOf(round)
    .unchecked()
    .find(({ address, asking }) => {
      const shown = questionsOf(round).shown(address ?? "")
      return shown?.wait.state === "open" && withChangedInputs(asking, changedInputs(round.nodes, shown.detail) ?? [])
    })?.asking

const judge = Effect.fnUntraced(function* ({ round, flow, code }: OpenRun): Effect.fn.Return<Trouble | undefined> {
  // A step in flight will have finished by the deploy, and a run that is held goes on only after a resume.
  const ahead = lookAhead(round, { kind: "resume" }, { isDriven: true })
  const flaw = ahead.findFlaw()
  if (flaw) return { cause: "evidence_corrupt", flow, message: flaw.message }
  if (!code) return { cause: "not_registered", flow, message: "The file does not register this flow." }
  // A handler that has recorded no plan is checked only as it runs.
  if (!round.history.plan && !code.registration.build) return undefined
  const { round: rehearsed, misfit } = yield* ahead.rehearse(code)
  if (misfit) return { cause: "plan_changed", flow, message: misfit.message }
  const stale = hasWorkAhead(rehearsed) && (staleAnswers(rehearsed)[0] ?? (yield* staleInFamily(rehearsed))[0])
  const open = !stale && [...rehearsed.withItems()].map(misleadingQuestion).find(Boolean)
  const why = stale
    ? describeStale(stale)
    : open && `A later step would be given another value than the open question "${open.name}" shows.`
  return why
    ? { cause: "plan_changed", flow, message: `${why} The run would be held before its next irreversible step.` }
    : undefined
})

/** What would hold up a run of this engine's own database, if anything. */
export const findTrouble = Effect.fnUntraced(function* (env: Environment, no: number) {
  const run = yield* Effect.promise(() => findOpenRun(env.reader.client, no))
  if (!run) return undefined
  const trouble = yield* Effect.matchEffect(openRun(env, run), {
    onFailure: ({ message }) => Effect.succeed<Trouble>({ cause: "evidence_corrupt", flow: run.flow, message }),
    onSuccess: judge
  })
  return trouble && { ...trouble, id: run.id, status: run.status }
})

/**
 * `reader` reads the run's database, which is not this engine's own. A server may be writing the run between our reads,
 * so trouble counts only if a second look finds it too.
 */
export const checkRun = (env: Environment, reader: Reader, no: number): Effect.Effect<RunTrouble | undefined> => {
  const once = Effect.suspend(() => findTrouble({ ...env, reader }, no))
  return Effect.flatMap(once, (trouble) => (trouble ? once : Effect.undefined))
}
