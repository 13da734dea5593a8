/** Runs that a round starts, and waits for. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { attemptPath } from "../../../flow/Action/context.ts"
import { reportDispatch } from "../../../flow/Action/StepIdentity.ts"
import { encodeJson } from "../../../flow/codec.ts"
import type * as Flow from "../../../flow/Flow/model.ts"
import { suspend, wrapActionResult } from "../../../flow/Flow/suspension.ts"
import { FlowCycleDetected } from "../../../flow/FlowRuntime/errors.ts"
import { FlowInstance } from "../../../flow/FlowRuntime/instance.ts"
import type { ExecuteOptions } from "../../../flow/FlowRuntime/port.ts"
import { noteAwaiting } from "../../../flow/strand.ts"
import { digestJson } from "../../../plan/digest.ts"
import { waitReasons } from "../../../store/entries.ts"
import type { Reader } from "../../../store/Reader.ts"
import { readExit } from "../../values/exits.ts"
import { admit, type AdmitParts, type Origin } from "../admission/admit.ts"
import { inputsAfterChild } from "../questions/inputsAhead.ts"
import { holdOnStaleAnswer } from "../questions/staleAnswers.ts"
import { nodeOf } from "../step/identify.ts"
import { latestChildId } from "../undo/failedChildren.ts"
import { apartFromEarlierItems, carriedTo, freeIdentity, rejoin, wouldRepeat } from "./carried.ts"
import { breaksPromise, inheritedKeysOfChild, skipsCache } from "./inheritedKeys.ts"
import { planChanged, type Round } from "./Round.ts"
import { CurrentStep } from "./RunningStep.ts"

/** If `target` already waits for `waiter`, directly or through others, returns the ids of the runs in that chain. */
const pathBetween = async (
  reader: Reader,
  target: number,
  waiter: number
): Promise<ReadonlyArray<string> | undefined> => {
  const waitsFor = new Map<number, number | undefined>([[waiter, undefined]])
  for (const runNo of waitsFor.keys()) {
    if (runNo === target) break
    for (const dependent of await reader.dependents(runNo)) if (!waitsFor.has(dependent)) waitsFor.set(dependent, runNo)
  }
  if (!waitsFor.has(target)) return undefined
  const path: Array<string> = []
  for (let no: number | undefined = target; no !== undefined; no = waitsFor.get(no))
    path.push((await reader.run({ no }))!.id)
  return path
}

const mayBegin = (round: Round, services: Context.Context<never>, flow: Flow.Any) =>
  Context.get(services, CurrentStep)?.mustFinish === true || (!holdOnStaleAnswer(round, flow._tag) && !round.isHalted)

/** Notes which attempt of a step starts the child, so that the repeat guard can spot a retry that would pay again. */
const startedIn = ({ history }: Round, services: Context.Context<never>): Origin["startedIn"] => {
  const attempts = [attemptPath(services)]
  let outermost: string | undefined
  for (let step = Context.get(services, CurrentStep); step; step = step.enclosing) {
    attempts.push(String(step.attempt))
    outermost = step.key
  }
  const inherited = history.opening.startedIn
  return outermost === undefined ? inherited : { ...inherited, [outermost]: attempts.join(".") }
}

/** Gives whether the child was admitted. */
const beginChild = Effect.fnUntraced(function* (
  parts: AdmitParts,
  round: Round,
  flow: Flow.Any,
  options: ExecuteOptions & Pick<Origin, "heritage">,
  name: string,
  node: string | undefined
) {
  const { executionId, heritage } = options
  const inputsAhead = inputsAfterChild(round.nodes, node, options.payload)
  const shown = { reason: waitReasons.child, detail: { subject: flow._tag, inputsAhead } }
  // The wait goes first, so that no crash can leave a child which its parent's record does not know of.
  round.waits.open(name, node, shown)
  round.isWholeFamily = false
  const child = yield* admit(parts, flow, options, {
    parent: { round, attached: true },
    heritage,
    uncached: skipsCache(round, node) || undefined,
    startedIn: startedIn(round, yield* Effect.context())
  })
  if (!child) {
    round.halt()
    return false
  }
  const path = child.isNew
    ? undefined
    : yield* Effect.promise(() => pathBetween(round.env.reader, child.no, round.address.lease.runNo))
  if (path) return yield* new FlowCycleDetected({ path: [...path, executionId] })
  round.waits.open(name, node, { ...shown, childNo: child.no })
  if (!child.isNew) yield* round.waits.sync(name)
  return true
})

/** Gives a node's child its carried id, or else its derived one. Returns nothing if the round was halted instead. */
const identifyChild = Effect.fnUntraced(function* (round: Round, flow: Flow.Any, given: ExecuteOptions, node: string) {
  const { ids, retired } = round.history.carried
  const derived = apartFromEarlierItems(round, given.executionId)
  if (ids.size === 0 && retired.size === 0) return { ...given, executionId: derived }
  const json = yield* Effect.orDie(encodeJson(flow.payloadSchema, given.payload))
  const call = { action: flow._tag, inputDigest: digestJson(json), child: true } as const
  const carried = carriedTo(round, node, call)
  // A carried entry with no input digest is for a child that a retry starts anew, under a new id.
  const executionId = carried?.inputDigest ? carried.id : freeIdentity(round, derived)
  const hasBegun = round.waits.get(`Child/${executionId}`) !== undefined
  const repeat = hasBegun ? undefined : (wouldRepeat(round, call) ?? breaksPromise(round, node, call))
  if (repeat) {
    round.halt(repeat)
    return undefined
  }
  rejoin(round, executionId)
  return { ...given, executionId, heritage: inheritedKeysOfChild(round, node, call) }
})

/** Gives the child's exit, or nothing while there is none. */
const awaitChild = Effect.fnUntraced(function* (
  parts: AdmitParts,
  round: Round,
  flow: Flow.Any,
  given: ExecuteOptions
) {
  const services = yield* Effect.context<FlowInstance>()
  const node = nodeOf(round, services)
  const ownNode = Context.get(services, CurrentStep) ? undefined : node
  const options =
    ownNode === undefined
      ? { ...given, executionId: freeIdentity(round, given.executionId, true) }
      : yield* identifyChild(round, flow, { ...given, executionId: latestChildId(round, given.executionId) }, ownNode)
  if (!options) return undefined
  const name = `Child/${options.executionId}`
  const doesNotFit = (problem: string) => round.halt(planChanged(`The child flow "${flow._tag}" ${problem}.`))
  round.reached.set(name, undefined)
  if (ownNode !== undefined && (round.childAt.get(ownNode) ?? name) !== name) {
    doesNotFit("would now be started with another flow or payload than the child that has begun there")
    return undefined
  }

  const known = round.waits.get(name)
  if (known?.state === "open" && known.childNo !== null) round.waits.open(name, node, {})
  else if (!known?.childNo || known.state !== "done") {
    if (!mayBegin(round, services, flow) && !round.admits(node)) return undefined
    const begun = Effect.onError(beginChild(parts, round, flow, options, name, node), () =>
      Effect.sync(() => round.waits.close(name))
    )
    if (!(yield* Effect.uninterruptible(begun))) return undefined
  }

  const wait = round.waits.read(name)
  if (!wait) {
    noteAwaiting(Context.get(services, FlowInstance), [name])
    if (ownNode !== undefined) round.nodes.set(ownNode, "waiting")
    return undefined
  }
  const childNo = wait.childNo!
  const text =
    round.childExits.get(childNo) ?? (yield* Effect.promise(() => round.env.reader.exits([childNo]))).get(childNo)!
  round.passwords.learnFrom(text)
  yield* reportDispatch({ outcome: "executed", happened: [wait.settledAt!, wait.settledRank!] })
  const exit = yield* readExit(text, flow, (error) => {
    if (round.hasNewCode) doesNotFit(`has a result that no longer fits its schema: ${error.message}`)
    return Effect.die(error)
  })
  return round.quarantine ? undefined : exit
})

/** A child's result. Until it has one, the caller is suspended. */
export const executeChild = (
  parts: AdmitParts,
  round: Round,
  flow: Flow.Any,
  options: ExecuteOptions
): Effect.Effect<unknown, unknown, FlowInstance> =>
  Effect.flatMap(
    wrapActionResult(awaitChild(parts, round, flow, options), (exit) => exit === undefined),
    (exit) => exit ?? Effect.flatMap(FlowInstance, suspend)
  )

/** Admits a run that the round does not wait for. */
export const startChild = Effect.fnUntraced(function* (
  parts: AdmitParts,
  round: Round,
  flow: Flow.Any,
  options: ExecuteOptions
) {
  const services = yield* Effect.context<FlowInstance>()
  round.isWholeFamily = false
  const child =
    mayBegin(round, services, flow) && (yield* admit(parts, flow, options, { parent: { round, attached: false } }))
  if (child) return options.executionId
  round.halt()
  return yield* suspend(Context.get(services, FlowInstance))
})
