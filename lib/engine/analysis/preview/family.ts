/** What a resume means for a run's family: the descendants that it frees, and the ancestor that may still hold the run. */
import * as Effect from "effect/Effect"
import { stateToken } from "../../../store/commands/state.ts"
import { type Descendant, findDescendants } from "../../../store/quarantine/descendants.ts"
import { heldThrough, planRelease } from "../../../store/quarantine/family.ts"
import { liftedAlone } from "../../../store/quarantine/liftedAlone.ts"
import { countQueueItems } from "../../../store/queries/family.ts"
import type { Reader } from "../../../store/Reader.ts"
import type { Refusal } from "../../values/Refusal.ts"
import { refusalFor } from "../../values/refusals.ts"
import { predictions } from "../lookAhead/prediction.ts"
import type { LookAhead } from "./consequences.ts"
import type { ChildEndings } from "./effects.ts"
import { addCalls, type Calls, type CommandPreview, nothingRuns } from "./model.ts"

type Run = NonNullable<Awaited<ReturnType<Reader["run"]>>>

export interface Previewer {
  readonly reader: Reader
  /** The preview of a resume of this run, as if it had no family. */
  readonly resumed: (runId: string) => Effect.Effect<CommandPreview, Refusal>
  /** What this run does when it is driven again together with `children`. Only a resume consents to new attempts. */
  readonly driven: (
    run: Run,
    children: ChildEndings,
    options?: { readonly isResumed?: boolean }
  ) => Effect.Effect<LookAhead>
}

/** The plans of further descendants are not walked, and their flows are named as unseen. */
const mostWalked = 200

/** A `state` has a second part, for the family, where the preview has one. The first is the run's own. */
export const ownState = (state: string): string => state.split(".")[0]!

const withFamilyState = (preview: CommandPreview): CommandPreview => {
  const { state, outcome, calls, unseenFlows, family, heldThrough: through } = preview
  if (state === undefined) return preview
  return { ...preview, state: `${state}.${stateToken("", [outcome, calls, unseenFlows, family?.freed, through])}` }
}

/** Looks ahead in each freed run, children first, since a child that ends lets its parent go on. */
const followFreed = Effect.fnUntraced(function* ({ reader, driven }: Previewer, freed: ReadonlyArray<Descendant>) {
  const endings = new Map(freed.slice(mostWalked).map(({ no }) => [no, predictions.unknown]))
  const ahead = new Map<number, LookAhead>()
  for (const { no } of freed.slice(0, mostWalked).toReversed()) {
    const descendant = yield* Effect.promise(() => reader.run({ no }))
    if (!descendant) continue
    const found = yield* driven(descendant, endings)
    ahead.set(no, found)
    endings.set(no, found.ending)
  }
  return { endings, ahead }
})

const mayCancel = (parent: LookAhead | undefined, childNo: number) =>
  parent?.effects ? parent.effects.mayCancel(childNo) : parent?.consequences.outcome === "fails"

/** Adds what the descendants do once `holderId` no longer holds them. */
const addDescendants = Effect.fnUntraced(function* (
  previewer: Previewer,
  run: Run,
  alone: CommandPreview,
  holderId: string | undefined
): Effect.fn.Return<CommandPreview> {
  const { reader } = previewer
  const descendants = holderId === undefined ? [] : yield* Effect.promise(() => findDescendants(reader.client, run.no))
  const { freed, released, heldByOthers } = planRelease(descendants, holderId ?? run.id)
  const leaving = [...(alone.outcome === "quarantined" ? [] : [run]), ...freed].map(({ no }) => no)
  const queueItems = yield* Effect.promise(() => countQueueItems(reader.client, leaving))
  const staysHeld = released.length - freed.length + heldByOthers.length
  if (freed.length + staysHeld + queueItems === 0) return alone

  const { endings, ahead } = yield* followFreed(previewer, freed)
  if (freed.length > 0 && alone.outcome !== "quarantined") {
    ahead.set(run.no, yield* previewer.driven(run, endings, { isResumed: true }))
  }
  const own = { ...alone, ...ahead.get(run.no)?.consequences }
  const calls = new Map<string, Calls>()
  const unseenFlows = new Set([...own.unseenFlows, ...freed.slice(mostWalked).map(({ flow }) => flow)])
  for (const more of own.calls) addCalls(calls, more)
  /** The runs that may be cancelled as they are freed, as when a timer has meanwhile won their race. */
  const doubtful = new Set<number>()
  for (const { no, parentNo } of freed) {
    const found = ahead.get(no)?.consequences ?? nothingRuns
    if (doubtful.has(parentNo) || mayCancel(ahead.get(parentNo), no)) doubtful.add(no)
    for (const more of found.calls)
      addCalls(calls, doubtful.has(no) ? { ...more, will: 0, may: more.will + more.may } : more)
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
  previewer: Previewer,
  runId: string,
  { withHolder = false }: { readonly withHolder?: boolean } = {}
): Effect.fn.Return<CommandPreview, Refusal> {
  const { reader } = previewer
  const own = yield* previewer.resumed(runId)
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
    return { ...own, ...nothingRuns, outcome: (yield* previewer.driven(run, new Map())).consequences.outcome }
  }
  const causes = new Set(holds.map(({ cause }) => cause))
  const staysOnHold = liftedAlone(causes)?.remains === "operator"
  const holderId = through ?? (causes.has("operator") ? run.id : undefined)
  const whole = yield* addDescendants(previewer, run, own, staysOnHold ? undefined : holderId)
  return whole === own ? own : withFamilyState(whole)
})
