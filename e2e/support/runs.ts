import { expect } from "@playwright/test"
import type { Json, RunStatus } from "../../lib/api/client.ts"
import type { Server } from "./Server.ts"

export const reaches = async ({ api }: Server, id: string, status: RunStatus) => {
  await expect.poll(async () => (await api.getRun(id)).status, { intervals: [20, 50, 100] }).toBe(status)
  return api.getRun(id)
}

/** Starts a run and waits for its status. */
export const start = async (server: Server, flow: string, status: RunStatus, payload: Json = {}, id?: string) =>
  reaches(server, (await server.api.startRun({ flow, payload, id })).id, status)

/** Opens a question, and gives its task. */
export const ask = async (server: Server, question: Record<string, Json>, id?: string) => {
  const run = await start(server, "question", "suspended", { name: "question", prompt: "Well?", ...question }, id)
  return { ...(await server.api.listTasks({ run: run.id })).items[0]!, runId: run.id }
}

export const resultOf = async (server: Server, id: string) => (await reaches(server, id, "completed")).result
