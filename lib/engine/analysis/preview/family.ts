/** What a resume means for a run's family: the descendants that it frees, and the ancestor that may still hold the run. */
import * as Effect from "effect/Effect"
import { stateToken } from "../../../store/commands/state.ts"
import { type Descendant, findDescendants } from "../../../store/quarantine/descendants.ts"
import { heldThrough, planRelease } from "../../../store/quarantine/family.ts"
import { liftedAlone } from "../../../store/quarantine/liftedAlone.ts"
import { countQueueItems } from "../../../store/queries/family.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { type Refusal, refusalFor } from "../../values/refusals.ts"
import { addCalls, type Calls, nothingRuns } from "../lookAhead/model.ts"
import { type DrivePrediction, predictDrive } from "../lookAhead/predictDrive.ts"
import { predictions } from "../lookAhead/prediction.ts"
import type { Run } from "../openRun.ts"
import { type CommandPreview, previewResume } from "./previews.ts"

/** Only this many descendants are looked into. The flows of the rest are listed as unseen. */
const mostWalked = 200

/** A `state` is the token of the run itself, then a dot and that of its family if the preview shows one. */
export const ownState = (state: string): string => state.split(".")[0]!

const withFamilyState = (preview: CommandPreview): CommandPreview => {
  const { state, outcome, calls, unseenFlows, family, heldThrough: through } = preview
  if (state === undefined) return preview
  return { ...preview, state: `${state}.${stateToken("", [outcome, calls, unseenFlows, family?.freed, through])}` }
}

/** Looks ahead in each freed run, children first, since a child that ends lets its parent go on. */
const followFreed = Effect.fnUntraced(function* (env: Environment, freed: ReadonlyArray<Descendant>) {
  const endings = new Map(freed.slice(mostWalked).map(({ no }) => [no, predictions.unknown]))
  const ahead = new Map<number, DrivePrediction>()
  for (const { no } of freed.slice(0, mostWalked).toReversed()) {
    const descendant = yield* Effect.promise(() => env.reader.run({ no }))
    if (!descendant) continue
    const found = yield* predictDrive(env, descendant, { kind: "wake" }, endings)
    ahead.set(no, found)
    endings.set(no, found.ending)
  }
  return { endings, ahead }
})

const mayCancel = (parent: DrivePrediction | undefined, childNo: number) =>
  parent?.steps ? parent.steps.mayCancel(childNo) : parent?.consequences.outcome === "fails"

/** Adds what the descendants do once `holderId` no longer holds them. */
const addDescendants = Effect.fnUntraced(function* (
  env: Environment,
  run: Run,
  alone: CommandPreview,
  holderId: string | undefined
): Effect.fn.Return<CommandPreview> {
  const { reader } = env
  const descendants = holderId === undefined ? [] : yield* Effect.promise(() => findDescendants(reader.client, run.no))
  const { freed, released, heldByOthers } = planRelease(descendants, holderId ?? run.id)
  const leaving = [...(alone.outcome === "quarantined" ? [] : [run]), ...freed].map(({ no }) => no)
  const queueItems = yield* Effect.promise(() => countQueueItems(reader.client, leaving))
  const staysHeld = released.length - freed.length + heldByOthers.length
  if (freed.length + staysHeld + queueItems === 0) return alone

  const { endings, ahead } = yield* followFreed(env, freed)
  if (freed.length > 0 && alone.outcome !== "quarantined") {
    ahead.set(run.no, yield* predictDrive(env, run, { kind: "resume" }, endings))
  }
  const own = { ...alone, ...ahead.get(run.no)?.consequences }
  const calls = new Map<string, Calls>()
  const unseenFlows = new Set([...own.unseenFlows, ...freed.slice(mostWalked).map(({ flow }) => flow)])
  for (const more of own.calls) addCalls(calls, more)
  /** The runs that may be cancelled as they are freed, as when a timer has meanwhile won their race. */
  const mayBeCancelled = new Set<number>()
  for (const { no, parentNo } of freed) {
    const found = ahead.get(no)?.consequences ?? nothingRuns
    if (mayBeCancelled.has(parentNo) || mayCancel(ahead.get(parentNo), no)) mayBeCancelled.add(no)
    for (const more of found.calls)
      addCalls(calls, mayBeCancelled.has(no) ? { ...more, will: 0, may: more.will + more.may } : more)
    for (const flow of found.unseenFlows) unseenFlows.add(flow)
  }
  return {
    ...own,
    outcome: own.outcome === "parks_again" && freed.length + queueItems > 0 ? "waits" : own.outcome,
    calls: [...calls.values()],
    unseenFlows: [...unseenFlows],
    family: { freed: freed.length, staysHeld, queueItems }
  }
})

/**
 * The whole preview of a resume. `withHolder` supposes that the ancestor which holds the run is resumed too, as in a bulk
 * command. A run that only the ancestor holds then has no calls here, since the ancestor's preview has them.
 */
export const previewFamilyResume = Effect.fnUntraced(function* (
  env: Environment,
  runId: string,
  { withHolder = false }: { readonly withHolder?: boolean } = {}
): Effect.fn.Return<CommandPreview, Refusal> {
  const { reader } = env
  const own = yield* previewResume(env, runId)
  const run = yield* Effect.promise(() => reader.run({ id: runId }))
  if (run?.status !== "quarantined" || own.outcome === "refused") return own
  const holds = yield* Effect.promise(() => reader.client.quarantine.findMany({ where: { runNo: run.no } }))
  const fromAbove = holds.find(({ cause }) => cause === "ancestor")
  const through = fromAbove && (heldThrough(fromAbove.detail) ?? "")

  if (through !== undefined && !withHolder) {
    const verdict =
      holds.length === 1
        ? ({ outcome: "refused", message: refusalFor("held_by_ancestor").message } as const)
        : ({
            outcome: "quarantined",
            message: `This clears only the run's own causes. It stays held until the run ${JSON.stringify(through)} is resumed.`
          } as const)
    return withFamilyState({ ...own, ...nothingRuns, ...verdict, cause: "ancestor", heldThrough: through })
  }
  if (through !== undefined && holds.length === 1) {
    return { ...own, ...nothingRuns, outcome: (yield* predictDrive(env, run, { kind: "wake" })).consequences.outcome }
  }
  const causes = new Set(holds.map(({ cause }) => cause))
  const staysOnHold = liftedAlone(causes)?.remains === "operator"
  const holderId = through ?? (causes.has("operator") ? run.id : undefined)
  const whole = yield* addDescendants(env, run, own, staysOnHold ? undefined : holderId)
  return whole === own ? own : withFamilyState(whole)
})
