/** Works out a retry: what it keeps, what it may repeat, and all that is to be written. It writes nothing itself. */
import * as Effect from "effect/Effect"
import { progressOf, stateToken } from "../../../store/commands/state.ts"
import { hasEnded } from "../../../store/entries.ts"
import { locate } from "../../../store/loops/planned.ts"
import type { InheritedKey, InheritedKeys, IrreversibleAttempt } from "../../../store/inherited.ts"
import { findLine, findRetries } from "../../../store/queries/retry.ts"
import { findBegunUndos, lastPlanRound } from "../../../store/queries/undos.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { Refusal } from "../../values/refusals.ts"
import { gainsFromRehearsal } from "../adopt/match.ts"
import { lookAhead } from "../lookAhead/lookAhead.ts"
import { findRun } from "../openRun.ts"
import { isUnusedSignal } from "../recorded.ts"
import { inspectWorkspace } from "./files.ts"
import { foundIn, irreversibleAttemptsIn, notMadeAgain, withCaller } from "./irreversibleAttempts.ts"
import { KeptKeys } from "./KeptKeys.ts"
import { KeptLoops } from "./KeptLoops.ts"
import { KeyCollector } from "./KeyCollector.ts"
import { findFirstUndone, findMaybeUndone, findUndone } from "./maybeUndone.ts"
import { movedAttempts, NewRun, type Obstacle } from "./NewRun.ts"
import { repeatRows } from "./repeatRows.ts"
import { type Files, planRetry, type Undone } from "./RetryPlan.ts"
import { copiedSteps, seedOf } from "./seed.ts"
import { conflict, type EndedRound, mostRuns, readEnded, readFamily, tooLarge } from "./source.ts"
import { readKeptWaits } from "./waits.ts"
import { UndoneWork } from "./UndoneWork.ts"

export interface RetryPoint {
  readonly node: string
  /** By default the last. */
  readonly round?: number | undefined
  /** The ids of the `doubts` that the operator says were undone. */
  readonly undone?: ReadonlyArray<string> | undefined
}

/** A run is retried only once, and then its retry is. A second retry of it would not know what the first has done. */
const findRetriable = Effect.fnUntraced(function* (env: Environment, id: string) {
  const { client } = env.reader
  const run = yield* findRun(env, id)
  if (!hasEnded(run.status)) return yield* conflict("run_not_ended", "Only a run that has ended can be retried.")
  const line = yield* Effect.promise(() => findLine(client, run))
  const nos = line.map(({ no }) => no)
  const [taken] = yield* Effect.promise(() => findRetries(client, "sourceNo", nos))
  if (taken) {
    const subject = taken.sourceNo === run.no ? "The run" : "A run that this one is part of"
    const message = `${subject} has been retried by ${taken.actor}, as ${JSON.stringify(taken.runId)}. Go on from that run.`
    return yield* conflict("already_retried", message)
  }
  const links = yield* Effect.promise(() => findRetries(client, "runNo", nos))
  const above = links.find(({ runNo, earlier }) => runNo !== run.no && earlier !== "[]")
  if (above) {
    const message = `The run is part of the retry ${JSON.stringify(above.runId)}, which knows what was done before it. Retry that run.`
    return yield* conflict("part_of_retry", message)
  }
  const earlier = JSON.parse(
    links.find(({ runNo }) => runNo === run.no)?.earlier ?? "[]"
  ) as ReadonlyArray<IrreversibleAttempt>
  return { run, line, earlier }
})

/** Moves the retried round's keys to the nodes of the loaded code's plan. `KeptKeys` says anew which are promised. */
const placed = (kept: KeptLoops, heritage: InheritedKeys): InheritedKeys => {
  const { source } = kept.top
  const items = new Map(source.record.begun.map((item) => [item.nodeId, item]))
  const pins = heritage.pins.flatMap((key): ReadonlyArray<InheritedKey> => {
    if (!source.record.positions.has(key.node) && locate(source.before, key.node).indexes.length > 0) {
      // A loop that starts over may get another list, so only the open items of one that goes on keep their keys.
      const [plan, work] = kept.workAt(key.node) ?? []
      const node = plan && work && plan.isRepeated(work) ? kept.moves.placeOf(work) : undefined
      return node === undefined ? [] : [{ ...key, node, isInItem: true, promised: undefined }]
    }
    const item = items.get(key.node)
    const node = item ? source.placeOf(item) : source.successorOf(key.node, key)
    return node === undefined ? [] : [{ ...key, node, among: source.callers.after.among(key), promised: undefined }]
  })
  return { ...heritage, pins }
}

const workspaceLost: Obstacle = {
  code: "workspace_lost",
  message:
    "The workspace cannot be put back as it was at this step, and earlier rounds have used it. Retry from the first round."
}

/** Decides what is kept, and rehearses the new run. That shows whether its record fits, and how far it comes with it. */
const tryOut = Effect.fnUntraced(function* (ended: EndedRound, files: Files, undone: Undone) {
  const { run, round } = ended
  const { env, address } = round
  const retryPlan = yield* planRetry(ended, files, undone)
  const kept = yield* KeptLoops.of(retryPlan)
  const keptWork = kept.plans.flatMap((plan) => plan.kept)
  const keptNodes = new Set(keptWork.map(({ nodeId }) => nodeId))
  const keptChildren = new Set(keptWork.map(({ childNo }) => childNo))
  const family = yield* readFamily(env, run.no, address.ordinal, keptChildren, kept.spared)
  const collector = new KeyCollector(env.reader, family)
  const keys = yield* Effect.promise(() =>
    collector.of(family.get(run.no)!, address.ordinal, 0, (at) => !keptNodes.has(at))
  )
  const draft = placed(kept, keys)
  const waits = yield* Effect.promise(() => readKeptWaits(kept))
  const seed = seedOf(kept, draft, waits, env.now())
  const tried = yield* lookAhead(round, { kind: "retry", seed, plan: ended.after }).rehearse(ended.code)
  return { retryPlan, kept, keptChildren, family, draft, waits, tried }
})

export const examineRetry = Effect.fnUntraced(function* (env: Environment, id: string, point: RetryPoint) {
  const { reader } = env
  const { run: stored, line, earlier } = yield* findRetriable(env, id)
  const progress = yield* Effect.promise(() => progressOf(reader.client, stored))
  const run = { ...stored, round: lastPlanRound(stored) }
  const work = new UndoneWork(yield* Effect.promise(() => findBegunUndos(reader.client, run)))
  const asked = { node: point.node, round: point.round ?? run.round }
  if (asked.round > run.round) {
    const message = `The run has no round ${asked.round}. Its latest is ${run.round}.`
    return yield* new Refusal({ kind: "not_found", code: "round_not_found", message })
  }
  const undone = yield* findUndone(reader, run, asked.round, new Set(point.undone))
  // Every later round depends on a step that was undone, so the retry goes back to the earliest of those.
  const byUndo = yield* findFirstUndone(reader, run, asked.round, work)
  const [earliest] = [...(byUndo ? [byUndo] : []), ...undone]
    .filter(({ seenAt }) => seenAt.round < asked.round)
    .toSorted((a, b) => a.seenAt.round - b.seenAt.round)
  const { node, round } = earliest?.seenAt ?? asked
  const saidHere = new Set(undone.flatMap(({ seenAt }) => (seenAt.round === round ? [seenAt.node] : [])))
  const isUndone = (at: string | undefined) =>
    work.isUndone(round, at) || (saidHere.has(at!) && !!work.skippedAt(round, at))
  const undoneHere = {
    byCatch: saidHere,
    byUndo: isUndone,
    inItems: (loopId: string) => work.undoneInItems(round, loopId),
    isChosenForUndo: earliest !== undefined && isUndone(node)
  }
  const ended = yield* readEnded(env, run, round, node)
  const workspace = yield* inspectWorkspace(env, stored, round)
  const first = yield* tryOut(ended, workspace, undoneHere)
  const rehearsed = first.tried.round.nodes.exits
  const { retryPlan, kept, keptChildren, family, draft, waits, tried } = gainsFromRehearsal(
    first.retryPlan.source.matched,
    rehearsed
  )
    ? yield* tryOut({ ...(yield* readEnded(env, run, round, node)), rehearsed }, workspace, undoneHere)
    : first
  const { source } = retryPlan
  const newRun = new NewRun(kept, tried.round)
  const unfit = tried.misfit?.message
  const obstacle: Obstacle | undefined =
    unfit === undefined
      ? (newRun.obstacle ?? (retryPlan.rebuilds && workspace.isInherited ? workspaceLost : undefined))
      : { code: "still_unfit", message: `The loaded code does not fit what would be kept. ${unfit}` }

  const made = irreversibleAttemptsIn(family, run.no, keptChildren)
  const isTakenBack = (attempt: IrreversibleAttempt) =>
    attempt.isUndone || (attempt.state === "succeeded" && attempt.round === round && isUndone(attempt.node))
  const own = made.filter((attempt) => !isTakenBack(attempt))
  const recordedPlan = (at: number) => family.get(run.no)!.rounds.get(at)?.plan
  const located = earlier.map((attempt) => foundIn(attempt, recordedPlan(attempt.round)))
  const inherited = notMadeAgain(located, made)
  const moved = movedAttempts(newRun)
  const all = moved.mayBeInKeptChild
    ? irreversibleAttemptsIn(yield* readFamily(env, run.no, round, new Set(), kept.spared), run.no, new Set())
    : own
  const ownIds = new Set(made.map((attempt) => attempt.id))
  const again = [
    ...own.filter((attempt) => newRun.mayRepeat(attempt, false) || moved.has(attempt)),
    ...all.filter((attempt) => !ownIds.has(attempt.id) && moved.has(attempt)),
    ...inherited.filter((attempt) => newRun.mayRepeat(attempt, true) || moved.has(attempt))
  ]
  const keptKeys = new KeptKeys(again)
  const confirming = keptKeys.confirm(draft, source.graph, tried.round.nodes.exits!)
  const heritage = yield* Effect.setContext(confirming, source.code.services)
  const { rows: repeats, allowed } = repeatRows(again, keptKeys, made.filter(isTakenBack))
  if (repeats.length > mostRuns) return yield* tooLarge(mostRuns, "irreversible steps to repeat")

  const found = {
    round,
    flow: source.round.history.opening.flow,
    /** The chosen node in `plan`, unless the loaded code has dropped it. */
    from: newRun.from,
    steps: newRun.steps(heritage, waits),
    /** What is irreversible, and the new run may do a second time. */
    repeats,
    ...(yield* findMaybeUndone(kept, family, line, undone, work)),
    /** The actions and flows whose undos have run. The new run does them again, under new keys. */
    undone: work.actions,
    /** The names of the signals that the first run received and never used. */
    signals: waits.filter(isUnusedSignal).map(({ name }) => name.slice("WaitFor/".length)),
    workspace: workspace.exist ? (retryPlan.rebuilds ? ("rebuilt" as const) : ("copied" as const)) : undefined,
    obstacle
  }
  const shown = [node, found]
  const copied = new Set(kept.plans.flatMap(copiedSteps).map(({ step }) => step.key))
  return {
    /** `states` say how far what is kept takes the new run, by position in `plan`. */
    preview: { ...found, plan: source.after, states: tried.round.nodes.seen, state: stateToken(progress, shown) },
    shown,
    workspace,
    seedAt: (at: number) => seedOf(kept, heritage, waits, at, tried.round),
    admission: {
      line: line.map((member) => member.id),
      unretried: [...line.map(({ no }) => no), ...[...family].flatMap(([no, { retry }]) => (retry ? [] : no))],
      origin: { node, action: source.before.nodes[locate(source.before, node).position!]!.action },
      repeats: allowed,
      earlier: [...own, ...inherited]
        .filter((attempt) => !copied.has(attempt.id))
        .map((attempt) =>
          withCaller(newRun.moved(attempt), attempt.round === round ? source.after : recordedPlan(attempt.round))
        ),
      // A question that excludes the starter must go on excluding the person whose request this is.
      startedBy: line.find(({ startedBy }) => startedBy !== null)?.startedBy ?? null
    }
  }
})

export type RetryPreview = Effect.Success<ReturnType<typeof examineRetry>>["preview"]

export interface RetryRequest extends RetryPoint {
  readonly state: string
  /** The repeats that need consent, and have it. */
  readonly consent: ReadonlyArray<string>
  /** The ids of the `doubts` that the operator says were not undone. */
  readonly stands?: ReadonlyArray<string> | undefined
}
