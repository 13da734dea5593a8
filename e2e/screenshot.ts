/** Takes the README's picture from the demo. After `npm run build`, run `npx jiti e2e/screenshot.ts`. */
import { chromium } from "@playwright/test"
import { randomUUID } from "node:crypto"
import { join } from "node:path"
import { urls } from "../components/urls.ts"
import { findChromium } from "../scripts/support/chromium.js"
import { demoFlows, Server } from "./support/Server.ts"

const browser = await chromium.launch({ executablePath: await findChromium() })
const server = new Server()
try {
  await server.start(demoFlows)
  const page = await browser.newPage({
    baseURL: server.origin,
    viewport: { width: 1280, height: 1060 },
    deviceScaleFactor: 1.5,
    timezoneId: "UTC"
  })
  await page.goto(await server.link())
  const post = (path: string, data: object) =>
    page.request.post(path, { data, headers: { origin: server.origin }, failOnStatusCode: true })
  await post("/api/auth/set-password", { email: "operator@example.com", password: randomUUID() })
  const payload = { orderId: "A-1042", customer: "customer@example.com", amountCents: 4200, reason: "Arrived damaged" }
  await post("/api/v1/runs", { flow: "refund", id: "refund-A-1042", payload })

  await page.goto(urls.run("refund-A-1042"))
  await page.getByRole("button", { name: "Ask a person Waiting for an answer" }).waitFor()
  await page.getByRole("link", { name: "Inbox 1 open" }).waitFor()
  await page.getByText("Live", { exact: true }).waitFor()
  await page.screenshot({ path: join(import.meta.dirname, "../docs/images/run.png") })
} finally {
  await browser.close()
  await server.dispose()
}
