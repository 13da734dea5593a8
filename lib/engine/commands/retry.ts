/** The engine's side of retrying an ended run from one of its steps. */
import * as Effect from "effect/Effect"
import { admitRetry } from "../../store/commands/retry.ts"
import { findRetries } from "../../store/queries/retry.ts"
import { append } from "../analysis/adopt/pairing.ts"
import type { By } from "../values/By.ts"
import { Refusal } from "../values/Refusal.ts"
import type { CommandParts } from "./CommandParts.ts"
import { refusalFor, refusing } from "../values/refusals.ts"
import { examine } from "../analysis/retry/examine.ts"
import { withWorkspace } from "./retryWorkspace.ts"
import type { Repeat, RetryPoint, RetryPreview, RetryRequest } from "../analysis/retry/model.ts"
import { conflict } from "../analysis/retry/source.ts"

const listed = (steps: ReadonlyArray<{ readonly action: string }>) => {
  const names = [...new Set(steps.map(({ action }) => `"${action}"`))]
  return names.slice(0, 5).join(", ") + (names.length > 5 ? " and others" : "")
}

const lackingConsent = (repeats: ReadonlyArray<Repeat>) => {
  const message = `${listed(repeats)} had begun, cannot be undone, and may run again. Each needs its own consent.`
  return new Refusal({ kind: "invalid", code: "consent_required", message })
}

/** Each doubt needs exactly one answer. */
const checkAnswers = ({ doubts, recoveries }: RetryPreview, stands: ReadonlySet<string>) => {
  const unanswered = doubts.filter(({ id, undone }) => undone === stands.has(id))
  if (unanswered.length === 0) return Effect.void
  const message =
    `${listed(recoveries) || "A catch arm"} ran after a failure, and may have undone ${listed(unanswered)}. ` +
    `Give the id of each of the preview's doubts in either "stands" or "undone".`
  return Effect.fail(new Refusal({ kind: "invalid", code: "doubt_unanswered", message }))
}

const consented = (repeats: ReadonlyArray<Repeat>) => {
  const keys = new Map<string, Array<string>>()
  for (const { id, seenAt, needsConsent } of repeats) if (needsConsent) append(keys, seenAt.runId, id)
  return [...keys].map(([runId, ofRun]) => ({ runId, keys: ofRun }))
}

const admit = Effect.fnUntraced(function* (core: CommandParts, id: string, request: RetryRequest, by: By) {
  const { preview, shown, workspace, seedAt, admission } = yield* examine(core, id, request)
  const { state: token, obstacle, repeats, steps, doubts } = preview
  if (token !== request.state) return yield* refusalFor("run_moved")
  if (obstacle) return yield* conflict(obstacle.code, obstacle.message)
  yield* checkAnswers(preview, new Set(request.stands))
  const agreed = new Set(request.consent)
  const unagreed = repeats.filter((repeat) => repeat.needsConsent && !agreed.has(repeat.id))
  if (unagreed.length > 0) return yield* lackingConsent(unagreed)

  const runId = crypto.randomUUID()
  const detail = {
    kept: steps.filter(({ effect }) => effect === "keep").length,
    repeats: repeats.map(({ id: step, action, seenAt, needsConsent }) => {
      return { step, action, run: seenAt.runId, consent: needsConsent }
    }),
    ...(doubts.length > 0 && {
      doubts: doubts.map(({ action, seenAt: { round, node }, undone }) => ({ action, round, node, stands: !undone }))
    })
  }
  yield* withWorkspace(core, workspace, preview.workspace === "copied" ? runId : undefined, (files) =>
    Effect.gen(function* () {
      const stamp = { ...by, at: core.now() }
      const retry = { ...admission, id: runId, seed: seedAt(stamp.at), files, detail, repeats: consented(repeats) }
      const refused = yield* Effect.promise(() => core.writer.command(admitRetry(retry, { token, shown }, stamp)))
      if (refused) yield* refusalFor(refused)
    })
  ).pipe(Effect.uninterruptible)
  return runId
}, refusing)

/** A request that is sent twice gives the same run. Anyone else who comes second is told who was first. */
const second = Effect.fnUntraced(function* (
  core: CommandParts,
  id: string,
  request: RetryRequest,
  by: By,
  refusal: Refusal
) {
  const run = yield* Effect.promise(() => core.reader.run({ id }))
  const [link] = yield* Effect.promise(() => findRetries(core.reader.client, "sourceNo", run ? [run.no] : []))
  if (link?.state === request.state && link.actor === by.actor) return link.runId
  if (link) yield* examine(core, id, request)
  return yield* refusal
})

export const makeRetries = (core: CommandParts) => ({
  preview: (id: string, point: RetryPoint) => Effect.map(examine(core, id, point), ({ preview }) => preview),
  retry: (id: string, request: RetryRequest, by: By) =>
    Effect.catchIf(
      admit(core, id, request, by),
      ({ kind }) => kind === "conflict",
      (refusal) => second(core, id, request, by, refusal)
    )
})
