/** Lets the commands in another terminal use this server with no set-up, if they can read its SQLite database. */
import * as Effect from "effect/Effect"
import { createHmac } from "node:crypto"
import { lookup } from "node:dns/promises"
import { rmSync, writeFileSync } from "node:fs"
import { isIPv6 } from "node:net"
import { userInfo } from "node:os"
import { newSecret } from "../auth/secrets.ts"
import { isPostgresUrl, pathOf } from "../store/database/url.ts"

/** What a running server leaves beside its database. The token is good only in that process. */
export interface ServerFile {
  readonly origin: string
  readonly token: string
}

export const serverFileOf = (database: string): string => `${pathOf(database)}-server.json`

export const proofPath = "/api/local-proof"

/** A file can outlive its server, and anyone may have the port by then. Only that server can give this. */
export const proofOf = (token: string, nonce: string): string => createHmac("sha256", token).update(nonce).digest("hex")

const userName = () => {
  try {
    return userInfo().username
  } catch {
    // A container's user may have no name.
    return String(process.getuid?.())
  }
}

/** `localhost` is two addresses, and a stranger could listen on the one that we did not take. */
const originOf = async (host: string, port: number) => {
  const bound = host === "localhost" ? (await lookup(host)).address : host
  const { hostname } = new URL(`http://${isIPv6(bound) ? `[${bound}]` : bound}`)
  return `http://${hostname === "0.0.0.0" ? "127.0.0.1" : hostname === "[::]" ? "[::1]" : hostname}:${port}`
}

/** There is none on PostgreSQL, where no file's permissions say who may use the database. */
export const makeLocalAccess = ({ database, host }: { database: string; host: string }, port: number) => {
  if (isPostgresUrl(database)) return undefined
  const [file, token] = [serverFileOf(database), newSecret().secret]

  const write = Effect.tryPromise(async () => {
    const content: ServerFile = { origin: await originOf(host, port), token }
    // A file that is there already would keep its own permissions.
    rmSync(file, { force: true })
    writeFileSync(file, JSON.stringify(content), { mode: 0o600, flag: "wx" })
  }).pipe(Effect.catch(({ cause }) => Effect.logWarning(`Commands will need SIGNALBOX_TOKEN: ${String(cause)}`)))

  return {
    shell: { token, name: `shell:${userName()}` },
    /** Answers a request for the proof, and no other. */
    prove: (request: Request): Promise<Response> | undefined => {
      if (!request.url.includes(proofPath)) return undefined
      const { pathname, searchParams } = new URL(request.url)
      if (pathname !== proofPath) return undefined
      return Promise.resolve(new Response(proofOf(token, searchParams.get("nonce") ?? "")))
    },
    /** Keeps the file until the scope closes. */
    publish: Effect.acquireRelease(write, () => Effect.ignore(Effect.try(() => rmSync(file, { force: true }))))
  }
}
