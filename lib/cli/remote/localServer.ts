/** The server that runs on this project's SQLite database, from the file that it leaves there. */
import * as Effect from "effect/Effect"
import { randomUUID } from "node:crypto"
import { readFile } from "node:fs/promises"
import { EnvFile } from "../../host/dev/EnvFile.ts"
import { proofOf, proofPath, type ServerFile, serverFileOf } from "../../host/localAccess.ts"
import { defaults, textOf } from "../../host/settings.ts"
import { isPostgresUrl, pathOf } from "../../store/database/url.ts"
import { misuse, Stop } from "./exit.ts"

const proofSeconds = 30

const elsewhere = "set SIGNALBOX_URL and SIGNALBOX_TOKEN"

/** `signalbox dev` reads `.env`. Nothing else is taken from it, so a checkout cannot send a token anywhere. */
const databaseInEnvFile = () => {
  const variables = {}
  Effect.runSync(Effect.ignore(new EnvFile(".env", variables).load))
  return textOf("database", {}, variables)
}

const fileOf = (database: string) => {
  try {
    return serverFileOf(database)
  } catch (error) {
    throw misuse((error as Error).message)
  }
}

/** Nothing but a nonce goes to the address until it has shown that it knows the token. */
const provenServerIn = async (file: string): Promise<ServerFile | undefined> => {
  try {
    const server = JSON.parse(await readFile(file, "utf8")) as ServerFile
    const nonce = randomUUID()
    const signal = AbortSignal.timeout(proofSeconds * 1000)
    const reply = await fetch(`${server.origin}${proofPath}?nonce=${nonce}`, { signal, redirect: "error" })
    return (await reply.text()) === proofOf(server.token, nonce) ? server : undefined
  } catch (error) {
    const { code, name } = error as NodeJS.ErrnoException
    if (code === "EACCES") throw new Stop("refused", "forbidden", `You may not read ${file}, so ${elsewhere}.`)
    if (name === "TimeoutError") throw new Stop("unreachable", "unreachable", `The server of ${file} does not reply.`)
    return undefined
  }
}

export const findLocalServer = async (database: string | undefined, env: NodeJS.ProcessEnv): Promise<ServerFile> => {
  const named = textOf("database", { database }, env)
  const databases = named === undefined ? [databaseInEnvFile() ?? [], defaults.database].flat() : [named]
  for (const each of databases.filter((url) => !isPostgresUrl(url))) {
    const server = await provenServerIn(fileOf(each))
    if (server) return server
  }
  if (isPostgresUrl(databases[0]!)) throw misuse(`To reach a server on PostgreSQL, ${elsewhere}.`)
  throw new Stop(
    "unreachable",
    "unreachable",
    `No server is running on ${pathOf(databases[0]!)}.\nStart one with "signalbox dev". For one that is elsewhere or inside an app, ${elsewhere}.`
  )
}
