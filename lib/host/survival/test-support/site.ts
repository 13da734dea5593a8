/** One database, the servers that take turns on it, and the outside system that their steps call. */
import { join } from "node:path"
import { scratch } from "../../../store/database/test-support/databases.ts"
import { launch, serve, signalbox, upstream } from "../../test-support/servers.ts"
import { query } from "./query.ts"

const hazards = join(import.meta.dirname, "hazards.ts")

export const makeSite = async (directory = scratch()) => {
  const database = join(directory, "signalbox.db")
  const command = (flows: string) => [...signalbox, "start", flows, "--database", `file:${database}`]
  const outside = await upstream()
  const calls: Array<string> = []
  outside.server.on("request", (request) => calls.push(request.url!))
  return {
    outside,
    calls,
    serve: (env: Record<string, string> = {}, flows = hazards) => serve(command(flows), { env }),
    launch: () => launch(command(hazards)),
    query: (sql: string) => query(database, sql),
    replyToAll: (text: string) => void outside.server.on("request", (_, response) => response.end(text))
  }
}
