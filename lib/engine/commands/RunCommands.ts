/** What people do to runs. A command that is given the `state` of a preview is refused if that preview no longer holds. */
import * as Context from "effect/Context"
import type { AdmitParts } from "../runtime/admission/admit.ts"
import type { CancelParts } from "../runtime/cancel.ts"
import { makeAdopt } from "./adopt.ts"
import { makeCancel } from "./cancel.ts"
import { makeDecide } from "./decide.ts"
import { makeDecideRepeat } from "./decideRepeat.ts"
import { makeDecideRestoredItems } from "./decideRestoredItems.ts"
import { makeEndWaitEarly } from "./endWaitEarly.ts"
import { makeFreeId } from "./freeId.ts"
import { makeQuarantine } from "./quarantine.ts"
import { makeResolveRollbacks } from "./resolveRollbacks.ts"
import { makeResume } from "./resume.ts"
import { makeRetry, type RetryParts } from "./retry.ts"
import { makeSignal } from "./signal.ts"
import { makeSkipUndo } from "./skipUndo.ts"
import { makeStart } from "./start.ts"

export const makeRunCommands = (parts: AdmitParts & CancelParts & RetryParts) => ({
  startOrJoin: makeStart(parts),
  resume: makeResume(parts),
  cancel: makeCancel(parts),
  quarantine: makeQuarantine(parts),
  signal: makeSignal(parts),
  endWaitEarly: makeEndWaitEarly(parts),
  decide: makeDecide(parts),
  decideRepeat: makeDecideRepeat(parts),
  adopt: makeAdopt(parts),
  retry: makeRetry(parts),
  resolveRollbacks: makeResolveRollbacks(parts),
  skipUndo: makeSkipUndo(parts),
  freeId: makeFreeId(parts),
  decideRestoredItems: makeDecideRestoredItems(parts)
})

export class RunCommands extends Context.Service<RunCommands, ReturnType<typeof makeRunCommands>>()(
  "signalbox/RunCommands"
) {}
