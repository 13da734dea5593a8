/** The engine's side of retrying an ended run from one of its steps. */
import * as Effect from "effect/Effect"
import { admitRetry } from "../../store/commands/retry.ts"
import { findRetries } from "../../store/queries/retry.ts"
import { type By, Refusal } from "../Control.ts"
import type { Core } from "../Core.ts"
import { refusalFor, refusing } from "../refusals.ts"
import { examine } from "./examine.ts"
import { withWorkspace } from "./files.ts"
import type { Repeat, Retries, RetryRequest } from "./model.ts"
import { conflict } from "./source.ts"

const lackingConsent = (repeats: ReadonlyArray<Repeat>) => {
  const names = [...new Set(repeats.map(({ action }) => `"${action}"`))]
  const listed = names.slice(0, 5).join(", ") + (names.length > 5 ? " and others" : "")
  const message = `${listed} had begun, cannot be undone, and may run again. Each needs its own consent.`
  return new Refusal({ kind: "invalid", code: "consent_required", message })
}

const admit = Effect.fnUntraced(function* (core: Core, id: string, request: RetryRequest, by: By) {
  const { preview, shown, workspace, seedAt, admission } = yield* examine(core, id, request)
  const { state: token, obstacle, repeats, steps } = preview
  if (token !== request.state) return yield* refusalFor("run_moved")
  if (obstacle) return yield* conflict(obstacle.code, obstacle.message)
  const agreed = new Set(request.consent)
  const unagreed = repeats.filter((repeat) => repeat.needsConsent && !agreed.has(repeat.id))
  if (unagreed.length > 0) return yield* lackingConsent(unagreed)

  const runId = crypto.randomUUID()
  const detail = {
    kept: steps.filter(({ effect }) => effect === "keep").length,
    repeats: repeats.map(({ id: step, action, seenAt, needsConsent }) => {
      return { step, action, run: seenAt.runId, consent: needsConsent }
    })
  }
  yield* withWorkspace(core, workspace, preview.workspace === "copied" ? runId : undefined, (files) =>
    Effect.gen(function* () {
      const stamp = { ...by, at: core.now() }
      const retry = { ...admission, id: runId, seed: seedAt(stamp.at), files, detail }
      const refused = yield* Effect.promise(() => core.writer.command(admitRetry(retry, { token, shown }, stamp)))
      if (refused) yield* refusalFor(refused)
    })
  ).pipe(Effect.uninterruptible)
  return runId
}, refusing)

/** A request that is sent twice gives the same run. Anyone else who comes second is told who was first. */
const second = Effect.fnUntraced(function* (core: Core, id: string, request: RetryRequest, by: By, refusal: Refusal) {
  const run = yield* Effect.promise(() => core.reader.run({ id }))
  const [link] = yield* Effect.promise(() => findRetries(core.reader.client, "sourceNo", run ? [run.no] : []))
  if (link?.state === request.state && link.actor === by.actor) return link.runId
  if (link) yield* examine(core, id, request)
  return yield* refusal
})

export const makeRetries = (core: Core): Retries => ({
  preview: (id, point) => Effect.map(examine(core, id, point), ({ preview }) => preview),
  retry: (id, request, by) =>
    Effect.catchIf(
      admit(core, id, request, by),
      ({ kind }) => kind === "conflict",
      (refusal) => second(core, id, request, by, refusal)
    )
})
