/** Retries an ended run from one of its steps, as a new run. */
import * as Effect from "effect/Effect"
import { admitRetry } from "../../store/commands/retry.ts"
import { findRetries } from "../../store/queries/retry.ts"
import { examineRetry, type RetryPreview, type RetryRequest } from "../analysis/retry/examine.ts"
import type { Environment } from "../runtime/Environment.ts"
import { invalid, listActions, Refusal, refusalFor, refusing } from "../values/refusals.ts"
import { type CopyParts, withWorkspace } from "./retryWorkspace.ts"
import type { By, WriteParts } from "./transact.ts"

export type RetryParts = WriteParts & Environment & CopyParts

/** The first answer or consent that the request lacks. */
const findMissing = ({ doubts, recoveries, repeats }: RetryPreview, request: RetryRequest): Refusal | undefined => {
  const [stands, consent] = [new Set(request.stands), new Set(request.consent)]
  const unanswered = doubts.filter(({ id, undone }) => undone === stands.has(id))
  if (unanswered.length > 0) {
    const why = unanswered.every(({ undoSkipped }) => undoSkipped)
      ? `The undo of ${listActions(unanswered)} was left to a person, who may have undone it by hand. `
      : `${listActions(recoveries) || "A catch arm"} ran after a failure, and may have undone ${listActions(unanswered)}. `
    const message = why + `Give the id of each of the preview's doubts in either "stands" or "undone".`
    return invalid("doubt_unanswered", message)
  }
  const unagreed = repeats.filter((repeat) => repeat.needsConsent && !consent.has(repeat.id))
  if (unagreed.length === 0) return undefined
  const message = `${listActions(unagreed)} had begun, cannot be undone, and may run again. Each needs its own consent.`
  return invalid("consent_required", message)
}

const auditDetail = ({ steps, repeats, doubts }: RetryPreview) => ({
  kept: steps.filter(({ effect }) => effect === "keep").length,
  repeats: repeats.map(({ id: step, action, seenAt, needsConsent, count }) => {
    return { step, action, run: seenAt.runId, consent: needsConsent, ...(count !== undefined && { count }) }
  }),
  ...(doubts.length > 0 && {
    doubts: doubts.map(({ action, seenAt: { round, node }, undone }) => ({ action, round, node, stands: !undone }))
  })
})

const startRetry = Effect.fnUntraced(function* (parts: RetryParts, sourceId: string, request: RetryRequest, by: By) {
  const { preview, shown, workspace, seedAt, admission } = yield* examineRetry(parts, sourceId, request)
  if (preview.state !== request.state) return yield* refusalFor("run_moved")
  if (preview.obstacle) return yield* new Refusal({ kind: "conflict", ...preview.obstacle })
  const missing = findMissing(preview, request)
  if (missing) return yield* missing

  const id = crypto.randomUUID()
  const retry = { ...admission, id, detail: auditDetail(preview) }
  yield* withWorkspace(parts, workspace, preview.workspace === "copied" ? id : undefined, (files) =>
    // Not `transact`, which would turn a failure of the store into a refusal and so lose the workspace.
    Effect.promise(() => {
      const at = parts.now()
      const expected = { token: preview.state, shown }
      return parts.writer.command(admitRetry({ ...retry, seed: seedAt(at), files }, expected, { ...by, at }))
    }).pipe(Effect.flatMap((code) => (code ? refusalFor(code) : Effect.void)))
  ).pipe(Effect.uninterruptible)
  return id
}, refusing)

/** Gives the id of the new run, once that is durable. The same request, sent twice, gives the same run. */
export const makeRetry = (parts: RetryParts) => (sourceId: string, request: RetryRequest, by: By) =>
  Effect.catchIf(
    startRetry(parts, sourceId, request, by),
    ({ kind }) => kind === "conflict",
    (refusal) =>
      Effect.gen(function* () {
        const run = yield* Effect.promise(() => parts.reader.run({ id: sourceId }))
        const [earlier] = yield* Effect.promise(() => findRetries(parts.reader.client, "sourceNo", run ? [run.no] : []))
        if (earlier?.state === request.state && earlier.actor === by.actor) return earlier.runId
        // Someone else was first. Looking again fails with a refusal that says who.
        if (earlier) yield* examineRetry(parts, sourceId, request)
        return yield* refusal
      })
  )
