/** An embedded engine has the variables of `signalbox start`. Those of the address say where its console is. */
import * as Effect from "effect/Effect"
import { isAbsolute } from "node:path"
import { asBaseUrl } from "../host/baseUrl.ts"
import { withConsolePort } from "../host/console/link.ts"
import { readSettings } from "../host/settings.ts"
import { StartError } from "../host/StartError.ts"

/** Gives it with no slash at its end. */
export const readInboxUrl = (text: string | undefined): Effect.Effect<string | undefined, StartError> => {
  if (text === undefined) return Effect.undefined
  const url = asBaseUrl(text)
  if (url !== undefined) return Effect.succeed(url)
  const message =
    "The `inboxUrl` of embed() must be a whole address with no query, such as https://example.com/approvals."
  return Effect.fail(new StartError({ message }))
}

export const readAppSettings = Effect.fnUntraced(function* (env: NodeJS.ProcessEnv) {
  const settings = yield* readSettings("", withConsolePort({}, env), env)
  const { database, workspaces } = settings
  // Next's standalone server works from inside the build.
  if (!env.__NEXT_PRIVATE_STANDALONE_CONFIG) return settings
  const [variable, path, example] = database.startsWith("file:")
    ? ["SIGNALBOX_DATABASE_URL", database.slice("file:".length), "file:/var/lib/signalbox/signalbox.db"]
    : ["SIGNALBOX_WORKSPACES", workspaces ?? "", "/var/lib/signalbox"]
  if (isAbsolute(path)) return settings
  return yield* new StartError({
    message: `With output: "standalone", a relative path is inside the build, which the next build deletes. Set ${variable} to an absolute one, such as ${example}.`
  })
})
