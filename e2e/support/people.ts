import { join } from "node:path"
import { type Browser, expect, type Page } from "@playwright/test"
import type { Json, Role } from "../../lib/api/client.ts"
import { reaches } from "./runs.ts"
import type { Server } from "./Server.ts"

export const approvalFlows = join(import.meta.dirname, "approvalFlows.ts")
export const password = "a long enough password"

const post = async (page: Page, server: Server, path: string, data: Json) => {
  const reply = await page.request.post(server.origin + path, { data, headers: { origin: server.origin } })
  await expect(reply).toBeOK()
  return reply
}

/** A browser of their own for someone who has been invited and has set a password. */
export const enrol = async (
  browser: Browser,
  server: Server,
  email: string,
  role: Role,
  groups: Array<string> = []
) => {
  const { link } = await server.api.invite({ email, role, groups })
  const page = await browser.newPage({ baseURL: server.origin })
  await post(page, server, "/api/auth/invitation", { token: new URL(link).searchParams.get("token"), password })
  return page
}

/** Starts a run as the person whose page this is, and gives the task that it parks on. */
export const askAs = async (page: Page, server: Server, flow: string, payload: Json, id: string) => {
  await post(page, server, "/api/v1/runs", { flow, payload, id })
  await reaches(server, id, "suspended")
  return (await server.api.listTasks({ run: id })).items[0]!
}
