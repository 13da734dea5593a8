/**
 * The secret by which an app knows its console. The app's route is public, and without this anyone could try
 * passwords there, although the console listens on loopback.
 */
import * as Effect from "effect/Effect"
import { writeFileSync } from "node:fs"
import { readFile } from "node:fs/promises"
import { dirname, join } from "node:path"
import { isSame, newSecret } from "../../auth/secrets.ts"
import { makeDataDirectory } from "../../store/dataDirectory.ts"
import { pathOf } from "../../store/database/url.ts"
import { defaults } from "../settings.ts"
import { StartError } from "../StartError.ts"

const isKey = (text: string) => /^[!-~]{32,}$/.test(text)

/** It does not follow the database's URL, which the app may have from a `.env` file that the console does not read. */
const keyFile = () => join(dirname(pathOf(defaults.database)), "console-key")

const storedKey = async () => {
  const text = await readFile(keyFile(), "utf8").catch(() => "")
  return isKey(text) ? text : undefined
}

const givenKey = (env: NodeJS.ProcessEnv): Effect.Effect<string | undefined, StartError> => {
  const key = env.SIGNALBOX_CONSOLE_KEY || undefined
  if (key === undefined || isKey(key)) return Effect.succeed(key)
  const message =
    "SIGNALBOX_CONSOLE_KEY must be at least 32 characters of printable ASCII, with no spaces. Make one with: openssl rand -hex 32"
  return Effect.fail(new StartError({ message }))
}

const storeNewKey = () => {
  const [file, { secret }] = [keyFile(), newSecret()]
  makeDataDirectory(dirname(file))
  writeFileSync(file, secret, { mode: 0o600, flag: "wx" })
  return secret
}

/** For the console: the key that it was given, or else one that it leaves where an app in this directory looks. */
export const ownKey = Effect.fnUntraced(function* (env: NodeJS.ProcessEnv) {
  const known = (yield* givenKey(env)) ?? (yield* Effect.promise(storedKey))
  if (known !== undefined) return known
  return yield* Effect.try({
    try: storeNewKey,
    catch: (cause) =>
      new StartError({ message: `The console cannot keep its key (${String(cause)}). Set SIGNALBOX_CONSOLE_KEY.` })
  })
})

/** For the app. It reads the file at each request, since the console may start later. */
export const makeKeyCheck = (env: NodeJS.ProcessEnv) =>
  Effect.map(givenKey(env), (given) => async (shown: string): Promise<boolean> => {
    const key = given ?? (await storedKey())
    return key !== undefined && isSame(shown, key)
  })
