import { test as base, expect, type Page } from "@playwright/test"
import { Server, testFlows } from "./Server.ts"

export { expect }

/** Fails any test in which a page throws, opens a dialog, or asks anything of another host. */
const guarded = base.extend({
  context: async ({ context }, provide) => {
    const faults: Array<string> = []
    context.on("weberror", (error) => faults.push(error.error().stack ?? error.error().message))
    context.on("dialog", (dialog) => {
      faults.push(`A script opened a dialog: ${dialog.message()}`)
      void dialog.dismiss()
    })
    context.on("request", (request) => {
      const { protocol, hostname } = new URL(request.url())
      if (protocol.startsWith("http") && hostname !== "127.0.0.1") faults.push(`A page requested ${request.url()}`)
    })
    await provide(context)
    expect(faults).toEqual([])
  }
})

/** For tests that start, kill or sign in to a server of their own. */
export const isolated = guarded.extend<{ server: Server }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads what a fixture needs from this pattern.
  server: async ({}, provide) => {
    const server = new Server()
    await provide(server)
    await server.dispose()
  }
})

/** For tests that share a server, on the test flows unless they `use` another file. Their pages are signed in. */
export const test = guarded.extend<object, { flowsFile: string; server: Server }>({
  flowsFile: [testFlows, { scope: "worker", option: true }],
  server: [
    async ({ playwright, flowsFile }, provide) => {
      const server = new Server()
      try {
        await server.start(flowsFile)
        const request = await playwright.request.newContext()
        await request.get(await server.link())
        await request.storageState({ path: `${server.directory}/session.json` })
        await request.dispose()
        await provide(server)
      } finally {
        await server.dispose()
      }
    },
    { scope: "worker" }
  ],
  baseURL: ({ server }, provide) => provide(server.origin),
  storageState: ({ server }, provide) => provide(`${server.directory}/session.json`)
})

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true })
export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true })
export const runStatus = (page: Page) => page.getByRole("status", { name: "Status" })
export const stepIn = (page: Page, name: string | RegExp) => region(page, "Steps").getByRole("button", { name })
export const isLive = (page: Page) => expect(page.getByText("Live", { exact: true })).toBeVisible()
