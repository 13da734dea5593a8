/** Works out a retry: what it keeps, what it may repeat, and all that is to be written. It writes nothing itself. */
import * as Effect from "effect/Effect"
import { progressOf, stateToken } from "../../../store/commands/state.ts"
import { hasEnded } from "../../../store/entries.ts"
import type { IrreversibleAttempt, InheritedKeys } from "../../../store/inherited.ts"
import { findLine, findRetries, findSettledWaits } from "../../../store/queries/retry.ts"
import { Refusal } from "../../values/Refusal.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { findRun } from "../openRun.ts"
import { isUnusedSignal } from "../recorded.ts"
import { Anchors } from "./anchors.ts"
import { Bequest } from "./Bequest.ts"
import { Course } from "./Course.ts"
import { deedsOf, outstanding } from "./deeds.ts"
import { findDoubts, findUndone } from "./doubts.ts"
import { mostRuns, readFamily, tooLarge } from "./family.ts"
import { decideFates, type Fates } from "./Fates.ts"
import { surveyWorkspace } from "./files.ts"
import type { Obstacle, Repeat, RetryPoint, RetryPreview } from "./model.ts"
import { MovedDeeds } from "./MovedDeeds.ts"
import { copiedSteps, seeded, seedOf } from "./seed.ts"
import { conflict, readEnded } from "./source.ts"
import { Voucher } from "./Voucher.ts"
import { keptWaits } from "./waits.ts"

/** A run is retried once, and then its retry is. A second retry would not know what the first has done. */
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

/** The retried round's pins, at the nodes of the loaded code's plan. What an earlier retry promised is judged anew. */
const placed = ({ source }: Fates, heritage: InheritedKeys): InheritedKeys => {
  const items = new Map(source.record.begun.map((item) => [item.nodeId, item]))
  const pins = heritage.pins.flatMap((pin) => {
    const item = items.get(pin.node)
    const node = item ? source.placeOf(item) : source.successorOf(pin.node, pin)
    return node === undefined ? [] : [{ ...pin, node, among: source.callers.after.among(pin), promised: undefined }]
  })
  return { ...heritage, pins }
}

const workspaceLost: Obstacle = {
  code: "workspace_lost",
  message:
    "The workspace cannot be put back as it was at this step, and earlier rounds have used it. Retry from the first round."
}

export const examine = Effect.fnUntraced(function* (env: Environment, id: string, point: RetryPoint) {
  const { reader } = env
  const { run, line, earlier } = yield* findRetriable(env, id)
  const progress = yield* Effect.promise(() => progressOf(reader.client, run))
  const asked = { node: point.node, round: point.round ?? run.round }
  if (asked.round > run.round) {
    const message = `The run has no round ${asked.round}. Its latest is ${run.round}.`
    return yield* new Refusal({ kind: "not_found", code: "round_not_found", message })
  }
  const undone = yield* findUndone(reader, run, asked.round, new Set(point.undone))
  // Every later round depends on a step that was undone, so the retry goes back to the earliest of those.
  const { node, round } = undone.find(({ seenAt }) => seenAt.round < asked.round)?.seenAt ?? asked
  const undoneHere = new Set(undone.flatMap(({ seenAt }) => (seenAt.round === round ? [seenAt.node] : [])))
  const ended = yield* readEnded(env, run, round, node)
  const workspace = yield* surveyWorkspace(env, run, round)
  const fates = yield* decideFates(ended, workspace, undoneHere)
  const { source } = fates
  const kept = source.record.begun.filter((item) => fates.isKept(item))
  const keptNodes = new Set(kept.map(({ nodeId }) => nodeId))
  const keptChildren = new Set(kept.map(({ childNo }) => childNo))
  const family = yield* readFamily(env, run.no, round, keptChildren)
  const bequest = new Bequest(reader, family)
  const draft = placed(
    fates,
    yield* Effect.promise(() => bequest.of(family.get(run.no)!, round, 0, (at) => !keptNodes.has(at)))
  )
  const waits = keptWaits(fates, yield* Effect.promise(() => findSettledWaits(reader.client, run.no, round)))

  // The engine itself has the last word on whether the seed fits, and on how far it takes the new run.
  const tried = yield* source.code.rehearse(seeded(fates, seedOf(fates, draft, waits, env.now())), `retry/${id}`)
  const course = new Course(fates, tried.round)
  const unfit = tried.misfit?.message
  const obstacle: Obstacle | undefined =
    unfit === undefined
      ? (course.obstacle ?? (fates.rebuilds && workspace.isInherited ? workspaceLost : undefined))
      : { code: "still_unfit", message: `The loaded code does not fit what would be kept. ${unfit}` }

  const own = deedsOf(family, run.no, keptChildren)
  const recorded = new Anchors((at) => family.get(run.no)!.rounds.get(at)?.plan)
  const inherited = outstanding(
    earlier.map((deed) => recorded.find(deed)),
    own
  )
  const handedOn = new Anchors((at) => (at === round ? source.after : recorded.planOf(at)))
  const moved = new MovedDeeds(fates, tried.round)
  const all = moved.mayBeInKeptChild
    ? deedsOf(yield* readFamily(env, run.no, round, new Set()), run.no, new Set())
    : own
  const ownIds = new Set(own.map((deed) => deed.id))
  const again = [
    ...own.filter((deed) => course.mayRepeat(deed, false) || moved.has(deed)),
    ...all.filter((deed) => !ownIds.has(deed.id) && moved.has(deed)),
    ...inherited.filter((deed) => course.mayRepeat(deed, true) || moved.has(deed))
  ]
  if (again.length > mostRuns) return yield* tooLarge(`${mostRuns.toLocaleString("en")} irreversible steps to repeat`)
  const voucher = new Voucher(again)
  const vouching = voucher.vouch(draft, source.graph, tried.round.nodes.exits!)
  const heritage = yield* Effect.setContext(vouching, source.code.services)
  const repeats = again.map((deed): Repeat => {
    const { action, state, startedAt, seenAt } = deed
    const needsConsent = !voucher.promised.has(deed.id)
    return { id: deed.id, action, state, startedAt, seenAt, key: voucher.keyOf(deed), needsConsent }
  })

  const found: Omit<RetryPreview, "plan" | "states" | "state"> = {
    round,
    flow: source.round.history.opening.flow,
    from: course.from,
    steps: course.steps(heritage, waits),
    repeats,
    ...(yield* findDoubts(reader, { fates, family, line, undone })),
    signals: waits.filter(isUnusedSignal).map(({ name }) => name.slice("WaitFor/".length)),
    workspace: workspace.exist ? (fates.rebuilds ? "rebuilt" : "copied") : undefined,
    obstacle
  }
  const shown = [node, found]
  const copied = new Set(copiedSteps(fates).map(({ step }) => step.key))
  return {
    preview: {
      ...found,
      plan: source.after,
      states: tried.round.nodes.seen,
      state: stateToken(progress, shown)
    } satisfies RetryPreview,
    shown,
    workspace,
    seedAt: (at: number) => seedOf(fates, heritage, waits, at, tried.round),
    admission: {
      line: line.map((member) => member.id),
      unretried: [...line.map(({ no }) => no), ...[...family].flatMap(([no, { retry }]) => (retry ? [] : no))],
      origin: { node, action: source.before.nodes[source.chosen]!.action },
      earlier: [...own, ...inherited]
        .filter((deed) => !copied.has(deed.id))
        .map((deed) => handedOn.tie(course.moved(deed))),
      // A question that excludes the starter must go on excluding the person whose request this is.
      startedBy: line.find(({ startedBy }) => startedBy !== null)?.startedBy ?? null
    }
  }
})
