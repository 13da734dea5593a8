/** Admitting a run, or joining the one that has its id. */
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import { encodeJson } from "../../../flow/codec.ts"
import type * as Flow from "../../../flow/Flow/model.ts"
import { ExecutionIdentityConflict } from "../../../flow/FlowRuntime/errors.ts"
import type { ExecuteOptions } from "../../../flow/FlowRuntime/port.ts"
import { sortedJson } from "../../../plan/digest.ts"
import type { EntryData } from "../../../store/entries.ts"
import { parseInput } from "../../../store/records.ts"
import { type Passwords, passwordsIn } from "../../../store/secrets/passwords.ts"
import type { Admitted } from "../../../store/write/changes.ts"
import type { Writer } from "../../../store/write/Writer.ts"
import { FlowNotRegistered } from "../../values/errors.ts"
import { masksOf } from "../../values/exits.ts"
import { checkRunId, exactJson, printable } from "../../values/limits.ts"
import type { ActiveRuns } from "../ActiveRuns.ts"
import { OwnLoadedCode } from "../code/Registry.ts"
import type { Environment } from "../Environment.ts"
import { freshRound, openingEntry } from "../round/Journal.ts"
import { familyOf, type Round } from "../round/Round.ts"
import type { Scheduler } from "../Scheduler.ts"
import { shownKey } from "./shownKey.ts"
import { holdJoined, refuseIfPruned } from "./usedIds.ts"

export interface AdmitParts extends Pick<Environment, "reader" | "registry" | "workerId" | "now"> {
  readonly writer: Writer
  readonly scheduler: Pick<Scheduler, "withPlace" | "launch">
  readonly activeRuns: Pick<ActiveRuns, "drivesById">
}

export interface Origin {
  readonly actor?: string | undefined
  readonly reason?: string | undefined
  readonly parent?: { readonly round: Round; readonly attached: boolean } | undefined
  readonly heritage?: EntryData["round"]["heritage"]
  readonly uncached?: true | undefined
  readonly startedIn?: EntryData["round"]["startedIn"]
  /** Password answers that the payload or the key may hold, if it has no parent to tell. */
  readonly passwords?: Passwords | undefined
}

/** A run that is to be admitted. `json` is its payload in stored form. */
interface Request {
  readonly flow: Flow.Any
  readonly options: ExecuteOptions
  readonly json: Schema.Json
  readonly origin: Origin
}

const passwordsOf = ({ passwords, parent }: Origin) => passwords ?? parent?.round.passwords.all ?? []

const insert = (parts: AdmitParts, { flow, options, json, origin }: Request, key: string | undefined) => {
  const { executionId: id, hasThrowawayId } = options
  const { scheduler, writer, registry } = parts
  const payload = exactJson(`The payload of the flow "${flow._tag}"`, json)
  const data = { flow: flow._tag, inputMasks: masksOf(flow.payloadSchema, json), maxRounds: flow.maxRounds }
  const family = origin.parent && { family: familyOf(origin.parent.round), startedIn: origin.startedIn }
  const passwords = passwordsOf(origin)
  const inputPasswords = passwords.length === 0 ? undefined : passwordsIn(json, passwords)
  const opening = openingEntry(
    0,
    parts.now(),
    { ...data, inputPasswords, strict: true, ...family, heritage: origin.heritage, uncached: origin.uncached },
    payload
  )
  const parent = origin.parent && { round: origin.parent.round.address.ordinal, attached: origin.parent.attached }
  const run = { id, flow: flow._tag, code: registry.code, key: key && printable(key), hasThrowawayId }
  const source = { parent, lease: origin.parent?.round.address.lease, startedBy: origin.actor, reason: origin.reason }

  return scheduler.withPlace(flow._tag, (hasPlace) => {
    const onCommit = (admitted: Admitted) => {
      if (!admitted?.claim) return
      scheduler.launch(admitted.claim, admitted.hasEarlyCompletions ? undefined : freshRound(opening))
    }
    const owner = hasPlace ? parts.workerId : undefined
    const change = { _tag: "Admit", ...run, ...source, owner, opening } as const
    return writer.submit(change, { bytes: payload.length, onCommit })
  })
}

/** The run that has an id. One that is driven here needs no read. */
const find = Effect.fnUntraced(function* (parts: AdmitParts, id: string, origin: Origin) {
  const drive = origin.parent ? undefined : parts.activeRuns.drivesById.get(id)
  const known = drive && (yield* Effect.promise(() => drive.payload()))
  if (drive && known !== undefined) return { no: drive.claim.runNo, flow: drive.claim.flow, payload: known }
  const run = yield* Effect.promise(() => parts.reader.run({ id }))
  if (!run || !(yield* holdJoined(parts, run, origin.parent))) return undefined
  const { payload } = yield* Effect.promise(() => parts.reader.opening(run.no, 0))
  return { no: run.no, flow: run.flow, payload }
})

const join = Effect.fnUntraced(function* (parts: AdmitParts, { flow, options, json, origin }: Request) {
  const { executionId, hasThrowawayId } = options
  const run = yield* find(parts, executionId, origin)
  if (!run) return hasThrowawayId ? undefined : yield* refuseIfPruned(parts.reader.client, executionId)
  if (run.flow === flow._tag && sortedJson(parseInput(run.payload)) === sortedJson(json))
    return { no: run.no, isNew: false }
  const other = run.flow === flow._tag ? "with another payload" : `of the flow "${run.flow}"`
  return yield* new ExecutionIdentityConflict({
    executionId,
    message: `The id or key already belongs to a run ${other}`
  })
})

/** Gives the run once it is durable, or nothing if its parent may start no more. It dies if the store fails. */
export const admit = Effect.fnUntraced(function* (
  parts: AdmitParts,
  flow: Flow.Any,
  options: ExecuteOptions,
  origin: Origin = {}
) {
  const { executionId } = options
  checkRunId(executionId)
  const json = yield* encodeJson(flow.payloadSchema, options.payload)
  const request = { flow, options, json, origin }
  if (!parts.registry.get(flow._tag) && !(yield* OwnLoadedCode)?.get(flow._tag)) {
    const message = `The flow "${flow._tag}" is not registered. Provide Interpreter.layer for it.`
    return (yield* join(parts, request)) ?? (yield* Effect.die(new FlowNotRegistered({ flowName: flow._tag, message })))
  }
  // Reads wait out an outage, and a request must be refused instead.
  const isHere = origin.actor === undefined && parts.activeRuns.drivesById.has(executionId)
  const driven = isHere && (yield* join(parts, request))
  if (driven) return driven
  const key = options.key && (yield* shownKey(flow, options.key, json, passwordsOf(origin)))
  while (true) {
    const admitted = yield* Effect.promise(() => insert(parts, request, key))
    const run = admitted ? { no: admitted.no, isNew: true } : yield* join(parts, request)
    // Else the run that had the id has gone just now, and left the id free. A parent comes back here when it is next driven.
    if (run || origin.parent) return run
  }
})
