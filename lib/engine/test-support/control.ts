/** Every service that an engine gives its host, in one object, since a test plays the host and the operators at once. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { CodeChecks } from "../analysis/CodeChecks.ts"
import { Previews } from "../analysis/Previews.ts"
import { Questions } from "../commands/Questions.ts"
import { RunCommands } from "../commands/RunCommands.ts"
import type { StartRequest } from "../commands/start.ts"
import type { By } from "../commands/transact.ts"
import type { HostServices } from "../layer.ts"
import { EngineStatus } from "../runtime/EngineStatus.ts"
import { Lifecycle } from "../runtime/Lifecycle.ts"
import { Retention } from "../services/retention/Retention.ts"

export const controlOf = (services: Context.Context<HostServices>) => {
  const commands = Context.get(services, RunCommands)
  const previews = Context.get(services, Previews)
  return {
    ...commands,
    ...previews,
    ...Context.get(services, Questions),
    ...Context.get(services, CodeChecks),
    ...Context.get(services, Lifecycle),
    ...Context.get(services, EngineStatus),
    ...Context.get(services, Retention),
    start: (request: StartRequest, by: By) => Effect.map(commands.startOrJoin(request, by), ({ id }) => id),
    preview: previews.previewPlan,
    adoptions: { preview: previews.previewAdoption, alike: previews.findAlike, adopt: commands.adopt },
    retries: { preview: previews.previewRetry, retry: commands.retry }
  }
}

export type Control = ReturnType<typeof controlOf>
