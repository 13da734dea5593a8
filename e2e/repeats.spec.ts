import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { urls } from "../components/urls.ts"
import { isAccessible } from "./support/axe.ts"
import { button, expect, isolated as test, runStatus } from "./support/fixtures.ts"

const flows = `
import { appendFileSync } from "node:fs"
import { Effect, Layer, Schema } from "effect"
import { Action, Flow, Interpreter, WaitFor } from "signalbox"
import { Node } from "signalbox/plan"
import { paysIn } from "./policy.ts"

const payload = { order: Schema.String }
const [Prepare, Fulfil] = ["Prepare", "Fulfil"].map((name) => Action.make(name, { payload }))
const pay = (order) =>
  Action.make({ name: "Pay", tier: "irreversible", execute: Effect.sync(() => appendFileSync("ledger", order + "\\n")) })
const Shipment = Flow.make("Shipment", { payload, body: (given) => Fulfil.call(given) })
const Order = Flow.make("Order", {
  payload,
  error: Schema.Any,
  body: (given) => Node.andThen(Prepare.call(given), Node.andThen(WaitFor.action.call({ name: "go" }), Shipment.child(given)))
})

export default Layer.mergeAll(
  ...[Prepare, Fulfil].map((step) => step.toLayer(({ order }) => (paysIn.includes(step.name) ? pay(order) : Effect.void))),
  Interpreter.layer(Order)
)`

test("a payment that a deploy has moved waits for a person, and a restart holds nothing @slow", async ({
  page,
  server
}) => {
  /** Each release has a folder of its own, and only the file that the flows import ever differs. */
  const release = async (name: string, ...paysIn: Array<string>) => {
    const folder = join(server.directory, name)
    mkdirSync(folder)
    writeFileSync(join(folder, "flows.ts"), flows)
    writeFileSync(join(folder, "policy.ts"), `export const paysIn = ${JSON.stringify(paysIn)}`)
    await server.kill()
    await server.start(join(folder, "flows.ts"))
  }
  const payments = (order: string) =>
    readFileSync(join(server.directory, "ledger"), "utf8")
      .split("\n")
      .filter((line) => line === order).length
  const reaches = (id: string, status: string) =>
    expect.poll(async () => (await server.api.getRun(id)).status).toBe(status)
  const park = async (id: string) => {
    await server.api.startRun({ flow: "Order", id, payload: { order: id } })
    await reaches(id, "suspended")
  }

  await release("1", "Prepare", "Fulfil")
  await park("twice")
  await release("2", "Prepare", "Fulfil")
  await server.api.signal("twice", "go", null)
  await reaches("twice", "completed")
  expect(payments("twice")).toBe(2)

  await release("3", "Prepare")
  await park("moved")
  await release("4", "Fulfil")
  await server.api.signal("moved", "go", null)
  await expect.poll(async () => (await server.api.getRun("moved")).children[0]?.status).toBe("quarantined")
  const child = (await server.api.getRun("moved")).children[0]!.id

  await page.goto(await server.link())
  await page.goto(server.origin + urls.run(child))
  await expect(page.getByText("Held before “Pay” could run a second time")).toBeVisible()
  await button(page, "Decide").click()
  await expect(page.getByRole("link", { name: "See the earlier call" })).toHaveAttribute("href", /^\/runs\/moved\?/)
  await button(page, "Record the decision").click()
  await expect(page.getByText("Choose one.")).toBeVisible()
  await page.getByRole("radio", { name: "It is the same call." }).check()
  await isAccessible(page)
  await button(page, "Record the decision").dblclick()
  await expect(runStatus(page)).toHaveText("Completed")
  await page.goto(server.origin + urls.run(child) + "?view=history")
  await expect(page.getByText("gave “Pay” the result of its earlier call")).toHaveCount(1)
  await reaches("moved", "completed")
  expect(payments("moved")).toBe(1)
})
