/** What an answer to an open question would lead to: the preview of a drive in which that question has its answer. */
import * as Effect from "effect/Effect"
import { digestJson } from "../../../plan/digest.ts"
import { stepKindOf } from "../../../plan/stepKind.ts"
import { itemsAround } from "../../../plan/stepNames.ts"
import { hasEnded, type Json } from "../../../store/entries.ts"
import type { Step } from "../../../store/history.ts"
import { locate } from "../../../store/loops/planned.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { memoPerCode } from "../../runtime/questions/memo.ts"
import { firstOf, type Round } from "../../runtime/round/Round.ts"
import { detailOf } from "../../runtime/round/Waits.ts"
import { successText } from "../../values/exits.ts"
import { any, type Likelihood, may, postponed, will } from "../lookAhead/likelihood.ts"
import type { Consequences, UndoAhead } from "../lookAhead/model.ts"
import { loopAround, namesOf } from "../lookAhead/nodeKinds.ts"
import { predictDrive } from "../lookAhead/predictDrive.ts"
import type { Prediction } from "../lookAhead/prediction.ts"
import type { CallAhead } from "../lookAhead/StepsAhead.ts"
import type { Run } from "../openRun.ts"

/** What an answer would lead to, supposing that every step succeeds. */
export type Forecast =
  | { readonly _tag: "Unknown"; readonly reason: string }
  | {
      readonly _tag: "Known"
      /** In the order of the plan. */
      readonly steps: ReturnType<typeof listed>
      /** The undos that follow them, if the run then fails or is undoing already. */
      readonly undos?: ReadonlyArray<Pick<UndoAhead, "action" | "undoAction">>
      /** What becomes of the run after them. It is `open` while it has more to wait for or to decide. */
      readonly ending: "completes" | "fails" | "open"
      /** Another run waits for this one. What that does once this one ends is among the steps, and not in the ending. */
      readonly hasDependents: boolean
    }

const unknown = (reason: string): Forecast => ({ _tag: "Unknown", reason })

const undosOf = ({ undos }: Consequences) =>
  undos && { undos: undos.map(({ action, undoAction }) => ({ action, undoAction })) }

/** The person who answers may not be allowed to read the run, so this says less than a preview's own message. */
const withoutPlan = (consequences: Consequences): Forecast => {
  const { outcome, cause } = consequences
  if (outcome === "fails")
    return { _tag: "Known", steps: [], ...undosOf(consequences), ending: "fails", hasDependents: false }
  if (cause === undefined) return unknown("The plan of this run's flow is not loaded.")
  return unknown(
    cause === "plan_changed"
      ? "The flow has changed since this run began, so an operator must look at it first."
      : "An operator must look at this run before it goes on."
  )
}

/** The node of a question, and those that share its answer. It has none if a step asked it from inside. */
const askersOf = ({ nodes, stepAt }: Round, nodeId: string): ReadonlyArray<string> => {
  const { position = -1, indexes } = locate(nodes.plan!, nodeId)
  // The answer may have finished its item, which is then no longer in memory.
  if (indexes.length > 0) return stepKindOf(nodes.plan!.nodes[position]?.action) === "question" ? [nodeId] : []
  const asked = stepAt.get(nodeId)
  if (asked?.kind !== "question") return []
  const isAlike = (step: Step) => firstOf(step).inputDigest === firstOf(asked).inputDigest
  return [...stepAt].flatMap(([id, step]) => (id === nodeId || (isAlike(step) && nodes.exits!.has(id)) ? [id] : []))
}

/**
 * `next` follows with nothing else to wait for, `later` only after some other wait, and `maybe` depends on a result that
 * does not exist yet. Gives nothing for a step that runs only if another fails.
 */
const whenOf = ({ now, ever }: Likelihood) => {
  if (now >= may) return now === will ? "next" : "maybe"
  return ever === will ? "later" : ever === may ? "maybe" : undefined
}

/** A step that an answer leads to, or a child or a next round whose own steps cannot be known yet. */
const foreseen = (
  call: Pick<CallAhead, "name" | "tier" | "flow" | "times"> & Partial<CallAhead> & { readonly otherItem?: true },
  begins: Likelihood
) => {
  const { from, flow, name, tier, otherItem } = call
  const when = whenOf(begins)
  if (!when) return []
  const place: { readonly node?: string; readonly flow?: string } = flow === undefined ? { node: from!.id } : { flow }
  return [
    {
      kind: tier ? "action" : "flow",
      name,
      ...namesOf(call.node ?? from),
      ...(tier && { tier }),
      when,
      ...(otherItem && { otherItem }),
      ...place
    } as const
  ]
}

/** A step of a loop is listed once, with the number of items that make it. That is left out if it is one. */
const listed = (calls: ReadonlyArray<Parameters<typeof foreseen>[0] & Pick<CallAhead, "begins">>, isHeld: boolean) => {
  const steps = new Map<unknown, ReturnType<typeof foreseen>[number] & { times: number | undefined }>()
  for (const call of calls) {
    for (const step of foreseen(call, isHeld ? postponed(call.begins) : call.begins)) {
      const key = call.from && loopAround(call.from) ? JSON.stringify(step) : call
      const before = steps.has(key) ? steps.get(key)!.times : 0
      steps.set(key, {
        ...step,
        times: before === undefined || call.times === undefined ? undefined : before + call.times
      })
    }
  }
  return [...steps.values()].map(({ times, ...step }) => ({
    ...step,
    ...(times === undefined ? { perItem: true } : times > 1 && { times })
  }))
}

/** An answer in an item may free its place in the loop. The steps that then begin are not about what was asked. */
const withOtherItems = (calls: ReadonlyArray<CallAhead>, asker: string) => {
  const item = itemsAround(asker)[0]?.address
  if (item === undefined) return calls
  const isUnder = (id: string | undefined, top: string) => `${id}.`.startsWith(`${top}.`)
  const template = item.slice(0, item.lastIndexOf("."))
  return calls.map((call) =>
    isUnder(call.from.id, template) && !isUnder(call.inItem?.from.id, item)
      ? { ...call, otherItem: true as const }
      : call
  )
}

/** A call in a run that waits, or the whole of that run if its plan cannot be followed. */
type DependentCall = Pick<CallAhead, "name" | "tier" | "begins" | "times"> &
  Partial<Pick<CallAhead, "node">> & { readonly flow: string }

/** A preview is asked for often, so it follows no more runs than this, and none with more waits. */
const mostRuns = 20
const mostWaits = 1_000

/** What the runs that wait for a run would do, given how it ends: its parent, that one's parent, and so on. */
const followDependents = Effect.fnUntraced(function* (env: Environment, runNo: number, ending: Prediction) {
  const { reader } = env
  const calls: Array<DependentCall> = []
  const endings = new Map([[runNo, ending]])
  for (const [childNo, childEnding] of endings) {
    const ends = any(childEnding.succeeds, childEnding.fails)
    if (ends.ever < may) continue
    for (const no of yield* Effect.promise(() => reader.dependents(childNo))) {
      const run = yield* Effect.promise(() => reader.run({ no }))
      if (!run || endings.has(no) || hasEnded(run.status) || run.cancelRequestedAt !== null) continue
      // A quarantined run does nothing until it is resumed.
      const inTime = (likelihood: Likelihood) => (run.status === "quarantined" ? postponed(likelihood) : likelihood)
      const waits = yield* Effect.promise(() => reader.client.wait.count({ where: { runNo: no, round: run.round } }))
      const isTooLarge = waits > mostWaits || endings.size > mostRuns
      const found = isTooLarge
        ? undefined
        : yield* predictDrive(env, run, { kind: "wake" }, new Map([[childNo, childEnding]]))
      if (!found?.steps) {
        calls.push({ flow: run.flow, name: run.flow, tier: undefined, times: 1, begins: inTime(ends) })
        continue
      }
      const { stored, history } = found.steps.dry.round
      const nodes = stored.waits.flatMap((wait) => (wait.childNo === childNo ? (detailOf(wait).node ?? []) : []))
      for (const { flow = history.opening.flow, name, node, tier, times, begins } of found.steps.callsAfter(
        nodes,
        run.status
      )) {
        calls.push({ flow, name, node, tier, times, begins: inTime(begins) })
      }
      endings.set(no, { ...found.ending, succeeds: inTime(found.ending.succeeds), fails: inTime(found.ending.fails) })
    }
  }
  return calls
})

const workOut = Effect.fnUntraced(function* (
  env: Environment,
  run: Run,
  wait: WaitState,
  answer: Json,
  hasDependents: boolean
): Effect.fn.Return<Forecast> {
  const answered = { kind: "endWait", name: wait.name, exit: successText("The answer", answer) } as const
  const near = yield* predictDrive(env, run, answered, new Map(), wait)
  // A failure reaches every item, and each may have something to undo.
  const reachesAll = near.consequences.outcome === "fails" && near.steps?.dry.round.stored.leftOut
  const { consequences, steps, ending } = reachesAll ? yield* predictDrive(env, run, answered) : near
  if (!steps) return withoutPlan(consequences)
  const askers = askersOf(steps.dry.round, detailOf(wait).node ?? "")
  if (askers.length === 0) return unknown("The plan does not show where this answer goes.")

  // A quarantined run keeps the answer, and acts on it once it is resumed.
  const isHeld = run.status === "quarantined"
  const calls = [
    ...withOtherItems(steps.callsAfter(askers, run.status), askers[0]!),
    ...(yield* followDependents(env, run.no, ending))
  ]
  const { outcome } = consequences
  return {
    _tag: "Known",
    steps: listed(calls, isHeld),
    ...undosOf(consequences),
    ending: !isHeld && (outcome === "completes" || outcome === "fails") ? outcome : "open",
    hasDependents
  }
})

/** An open page asks again whenever any run changes, and a run with a long list costs much to replay. */
const knownForecasts = memoPerCode<string, Forecast>(1_000)

export const foresee = Effect.fnUntraced(function* (
  env: Environment,
  waitId: number,
  answer: Json
): Effect.fn.Return<Forecast> {
  const { reader } = env
  const wait = yield* Effect.promise(() => reader.wait(waitId))
  if (wait?.state !== "open" || !detailOf(wait).question) return unknown("The question is not open.")
  const run = (yield* Effect.promise(() => reader.run({ no: wait.runNo })))!
  if (run.round !== wait.round || run.cancelRequestedAt !== null) return unknown("The question is not open.")

  const hasDependents = (yield* Effect.promise(() => reader.dependents(run.no))).length > 0
  const fresh = workOut(env, run, wait, answer, hasDependents)
  if (run.status !== "suspended" || hasDependents) return yield* fresh

  // Nothing happens to a suspended run but a drive, which takes a new epoch, or the end of a wait.
  const where = { runNo: run.no, round: run.round, state: "done" }
  const ended = yield* Effect.promise(() => reader.client.wait.count({ where }))
  const key = digestJson([run.id, run.createdAt, run.epoch, ended, waitId, answer])
  const known = knownForecasts(env)
  const forecast = known.get(key) ?? (yield* fresh)
  if (forecast._tag === "Known") known.set(key, forecast)
  return forecast
})
