/** The FlowRuntime port, over one engine. */
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Scope from "effect/Scope"
import type { Implementation } from "../../flow/Action/model.ts"
import type { AnyWithProps as AnyDeferred } from "../../flow/DurableDeferred.ts"
import { CancelRequestFailed } from "../../flow/FlowRuntime/errors.ts"
import { FlowInstance } from "../../flow/FlowRuntime/instance.ts"
import type { Completion, FlowRuntime } from "../../flow/FlowRuntime/port.ts"
import { compareMoments } from "../../flow/interpreter/verdict.ts"
import { builtInActions } from "../../plan/stepKind.ts"
import { completeDeferred, completeIfWaiting } from "../../store/commands/complete.ts"
import { resume } from "../../store/commands/resume.ts"
import type { Transaction } from "../../store/database/Database.ts"
import { type WaitDetail, waitReasons } from "../../store/entries.ts"
import type { Lease, News } from "../../store/write/changes.ts"
import { parseExecutionId } from "../../flow/roundIds.ts"
import { readExit, writeExit } from "../values/exits.ts"
import { checkId, checkName } from "../values/limits.ts"
import { holdsOnDefect } from "./changedCode/brokenSteps.ts"
import type { ActiveRuns } from "./ActiveRuns.ts"
import { admit, type AdmitParts } from "./admission/admit.ts"
import { type CancelParts, cancelRun } from "./cancel.ts"
import { OwnLoadedCode, type Registration } from "./code/Registry.ts"
import { executeAndFollow, poll } from "./following/follow.ts"
import { linger } from "./loops/linger.ts"
import { openLoop } from "./loops/openLoop.ts"
import { openQuestionAt, wasShown } from "./questions/answering.ts"
import { questionDetail, type RefreshParts, refreshQuestion, rewordInDrive } from "./questions/reword.ts"
import { contendChild, noteDispatch } from "./races/contend.ts"
import { irreversibleWorkIn } from "./races/irreversibleWork.ts"
import { refuseIfRaced, suspendFromFork } from "./races/racedWaits.ts"
import type { WaitingParts } from "./races/rivalChildren.ts"
import { executeChild, startChild } from "./round/children.ts"
import { noteRollback, noteRollbackRan } from "./round/cleanups.ts"
import { CurrentRound, type Round } from "./round/Round.ts"
import { CurrentStep } from "./round/RunningStep.ts"
import { readSignal } from "./round/signals.ts"
import { detailOf } from "./round/Waits.ts"
import type { Scheduler } from "./Scheduler.ts"
import { claimClock } from "./step/clocks.ts"
import { dispatchStep } from "./step/dispatch.ts"
import { identify, nodeOf } from "./step/identify.ts"
import { findSuccessor } from "./successor.ts"

type Parts = AdmitParts &
  CancelParts &
  RefreshParts &
  WaitingParts & {
    readonly activeRuns: Pick<ActiveRuns, "drives">
    readonly scheduler: Pick<Scheduler, "open">
    /** A host says when all code is loaded. Without one, runs are taken up from the first registration on. */
    readonly isHosted: boolean
  }

type Runtime = FlowRuntime["Service"]
type Inside = Context.Context<FlowInstance>

/** A finalizer keeps the services of the drive that registered it, and runs in the drive that ends the round. */
const roundIn = (parts: Parts, services: Context.Context<never>): Round | undefined => {
  const round = Context.get(services, CurrentRound)
  if (round?.env.workerId !== parts.workerId) return undefined
  if (!round.isOver) return round
  const current = parts.activeRuns.drives.get(round.address.lease.runNo)?.round
  return current?.isUnwinding && current.scope === round.scope ? current : undefined
}

const inRound = <A>(
  parts: Parts,
  use: (round: Round, services: Inside) => Effect.Effect<A>
): Effect.Effect<A, never, FlowInstance> =>
  Effect.contextWith((services: Inside) => {
    const round = roundIn(parts, services)
    return round ? use(round, services) : Effect.die(new Error("A durable operation was used outside a running flow"))
  })

/** From inside a flow, a command is kept until a failing store takes it, so that the failure does not fail the step. */
const owned = <A>(parts: Parts, submit: (owned: { readonly lease: Lease | undefined }) => Promise<A>) =>
  Effect.contextWith((services: Context.Context<never>) =>
    Effect.promise(() => submit({ lease: roundIn(parts, services)?.address.lease }))
  )

const command = <A>(parts: Parts, run: (tx: Transaction, news: News) => Promise<A>) =>
  owned(parts, (by) => parts.writer.command(run, by))

const note = (parts: Parts, use: (round: Round, node: string | undefined) => void) =>
  inRound(parts, (round, services) => Effect.sync(() => use(round, nodeOf(round, services))))

/** These are named after one node or step, so no other item of a loop can have used them. */
const isOfOneStep = (name: string) =>
  name.startsWith("Join/") || name.startsWith(`DurableClock/${builtInActions.timer}/`)

/** A wait that a finished item has used is not in memory, and another item or a later step may ask for it by name. */
const deferredResult = (round: Round, services: Inside, deferred: AnyDeferred) => {
  const { env, address, top, waits } = round
  const { name } = deferred
  if (top.loops.size === 0 || waits.get(name) || isOfOneStep(name)) return readDeferred(round, services, deferred)
  const stored = Effect.promise(() => env.reader.waitNamed(address.lease.runNo, address.ordinal, name))
  return Effect.flatMap(stored, (wait) => {
    if (wait) waits.learn(wait)
    return readDeferred(round, services, deferred)
  })
}

const readDeferred = (round: Round, services: Inside, deferred: AnyDeferred) => {
  const wait = round.waits.get(deferred.name)
  if (wait?.state !== "done") return Effect.succeedNone
  const read = deferred.name.startsWith("WaitFor/") ? readSignal(round, wait, deferred) : readExit(wait.exit!, deferred)
  return Effect.map(read, (exit) => {
    if (!exit) return Option.none()
    // The items of a loop count as one reader, their template's node, or the list would grow with every item.
    const node = nodeOf(round, services)
    round.waits.read(deferred.name, round.nodes.nodeAt(node)?.original?.id ?? node)
    const step = Context.get(services, CurrentStep)
    const moment = [wait.settledAt!, wait.settledRank!] as const
    if (step && (!step.waitedFor || compareMoments(moment, step.waitedFor) > 0)) step.waitedFor = moment
    return Option.some(exit)
  })
}

/** A retry hands a callback on unless a step that gave out its token runs again. Signals go by name alone. */
const noteIssuer = (round: Round | undefined, services: Inside, name: string) => {
  const node = round && !name.startsWith("WaitFor/") ? nodeOf(round, services) : undefined
  if (!round || node === undefined) return
  checkName("The name of a deferred", name)
  const wait = round.waits.get(name)
  const issuers = (wait && detailOf(wait).issuers) ?? []
  if (!issuers.includes(node)) round.waits.amend(name, { issuers: [...issuers, node] })
}

type Opening = Parameters<NonNullable<Runtime["openWait"]>>[0]

const openWait = (round: Round, services: Inside, { deferredName, waiting, question }: Opening) => {
  const { waits } = round
  const byDefault = waits.get(deferredName)?.dueAt ? waitReasons.timer : waitReasons.event
  const { reason = byDefault, wakeAt, token } = waiting ?? {}
  const node = nodeOf(round, services)
  const detail = { token, ...(question && questionDetail(round, deferredName, node, question)) }
  waits.open(deferredName, node, { reason, wakeAt, detail })
  const step = question && Context.get(services, CurrentStep)
  return step ? rewordInDrive(round, step.key, deferredName, question) : Effect.void
}

const prepare = Effect.fnUntraced(function* (
  deferred: AnyDeferred,
  { executionId, deferredName: name, exit }: Completion
) {
  const address = { ...parseExecutionId(executionId), name }
  checkId("The run's id", address.runId)
  checkName("The name of a deferred", name)
  return { address, text: (yield* writeExit(exit, deferred, `the deferred "${name}"`)).text }
})

const deferredDone = Effect.fnUntraced(function* (parts: Parts, deferred: AnyDeferred, completion: Completion) {
  const { address, text } = yield* prepare(deferred, completion)
  const round = roundIn(parts, yield* Effect.context())
  if (round?.executionId === completion.executionId) return yield* round.waits.settle(address.name, text, completion.at)
  const completes = { ...address, exit: text, at: parts.now() }
  const notOpen = yield* owned(parts, (by) => parts.writer.raw(completeDeferred(completes), { ...by, completes }))
  const retriedAs = notOpen && (yield* Effect.promise(() => findSuccessor(parts.reader, address)))
  return retriedAs === undefined ? undefined : { retriedAs }
})

const deferredDoneIfWaiting = Effect.fnUntraced(function* (
  parts: Parts,
  ...[deferred, completion]: Parameters<Runtime["deferredDoneIfWaiting"]>
) {
  const { address, text } = yield* prepare(deferred, completion)
  const { reason, token, revision } = completion
  const open = reason === waitReasons.approval ? yield* openQuestionAt(parts.reader, token, parts.now()) : undefined
  if (open) yield* refreshQuestion(parts, open.waitId)
  const expected = { reason, token, wasShown: (detail: WaitDetail) => wasShown(detail, revision) }
  return yield* command(parts, completeIfWaiting(address, expected, text, parts.now()))
})

const register = (parts: Parts, registration: Omit<Registration, "services" | "loadedCode">) =>
  Effect.contextWith((all: Context.Context<never>) => {
    checkId("The tag of a flow", registration.flow._tag)
    const loadedCode = Context.get(all, OwnLoadedCode) ?? parts.registry.current
    const remove = parts.registry.add({ ...registration, loadedCode, services: Context.omit(Scope.Scope)(all) })
    if (!parts.isHosted) parts.scheduler.open()
    const scope = Context.getOrUndefined(all, Scope.Scope)
    return scope ? Scope.addFinalizer(scope, Effect.sync(remove)) : Effect.void
  })

export const makeRuntime = (parts: Parts, builtIn: (tag: string) => Implementation | undefined): Runtime => ({
  register: (flow, handler, options) =>
    register(parts, { flow, handler: handler as Registration["handler"], ...options }),
  execute: (flow, options) =>
    Effect.contextWith((services: Context.Context<never>) => {
      const round = roundIn(parts, services)
      // A run that a finalizer starts must outlive the cancel that caused it.
      if (!round || round.isUnwinding) {
        if (options.discard) return Effect.as(admit(parts, flow, options), options.executionId)
        const followed = executeAndFollow(parts, flow, options)
        return round ? parts.scheduler.lendingPlace(round.address.lease.runNo, followed) : followed
      }
      if (options.discard) return startChild(parts, round, flow, options) as Effect.Effect<unknown, unknown>
      const child = contendChild(round, services, options.executionId, executeChild(parts, round, flow, options))
      return refuseIfRaced(round, `Child/${options.executionId}`, child) as Effect.Effect<unknown, unknown>
    }),
  poll: (flow, executionId) => poll(parts.reader, flow, executionId),
  interrupt: (_, executionId) =>
    Effect.suspend(() => cancelRun(parts, parseExecutionId(executionId).runId, { at: parts.now() })).pipe(
      Effect.mapError(
        ({ message }) => new CancelRequestFailed({ code: "cancel_request_failed", executionId, reason: message })
      ),
      Effect.asVoid
    ),
  interruptUnsafe: (_, executionId) => {
    const reason = "A durable engine cancels only in order, with interrupt"
    return Effect.fail(new CancelRequestFailed({ code: "unsafe_interrupt_unsupported", executionId, reason }))
  },
  resume: (_, executionId, { delegated = false } = {}) =>
    Effect.asVoid(
      Effect.suspend(() => command(parts, resume(parseExecutionId(executionId).runId, delegated, { at: parts.now() })))
    ),
  actionExecute: (action, attempt) =>
    inRound(parts, (round, services) => dispatchStep(noteDispatch(identify(round, action, attempt, services)))),
  deferredResult: (deferred) => inRound(parts, (round, services) => deferredResult(round, services, deferred)),
  deferredDone: (deferred, completion) => deferredDone(parts, deferred, completion),
  deferredDoneIfWaiting: (deferred, completion) => deferredDoneIfWaiting(parts, deferred, completion),
  openQuestion: (token) => Effect.map(openQuestionAt(parts.reader, token, parts.now()), (open) => open?.question),
  scheduleClock: (_, { clock, dueAt }) =>
    note(parts, ({ waits }, node) =>
      waits.open(clock.deferred.name, node, { dueAt: dueAt ?? parts.now() + Duration.toMillis(clock.duration) })
    ) as Effect.Effect<void>,
  claimClock: (name) =>
    inRound(parts, (round, services) =>
      Effect.sync(() => claimClock(round, name, Context.get(services, CurrentStep), nodeOf(round, services)))
    ),
  takeGraph: (graph) =>
    inRound(parts, (round) =>
      Effect.succeed(Object.assign(round.nodes.takeGraph(graph), { holdsOnDefect: holdsOnDefect(round) }))
    ),
  openWait: (wait) =>
    inRound(parts, (round, services) => {
      const opened = Effect.suspend(() => openWait(round, services, wait))
      return refuseIfRaced(round, wait.deferredName, opened)
    }),
  beforeForkSuspends: inRound(parts, suspendFromFork),
  noteToken: (name) =>
    Effect.contextWith((services: Inside) => Effect.sync(() => noteIssuer(roundIn(parts, services), services, name))),
  closeWaits: (names) => note(parts, ({ waits }, node) => waits.release(node, names)),
  completedAt: (name) =>
    inRound(parts, ({ waits }) => {
      const wait = waits.get(name)
      return Effect.succeed(wait?.state === "done" ? ([wait.settledAt!, wait.settledRank!] as const) : undefined)
    }),
  awaitAny: (names) => inRound(parts, ({ waits }) => waits.awaitAny(names)),
  noteRollback: (id, event) =>
    Effect.contextWith((services: Inside) => {
      // A step that was abandoned may get here after its round has ended. Its outcome is unknown, which says as much.
      const round = roundIn(parts, services)
      if (!round) return Effect.void
      if (event === "ran") return noteRollbackRan(round, id)
      return Effect.sync(() => noteRollback(round, id, Context.get(services, CurrentStep)?.key))
    }),
  irreversibleWork: inRound(parts, (round, services) => Effect.succeed(irreversibleWorkIn(parts, round, services))),
  openLoop: (node, list) => inRound(parts, (round) => Effect.sync(() => openLoop(round, node, list))),
  beforeLoopParks: inRound(parts, (round) => linger(parts.scheduler, round)),
  builtIn,
  codeChanged: () => parts.registry.changed()
})
