import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Effect } from "effect"
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest"
import { makeWorld, operator } from "../lib/engine/test-support/world.ts"
import flows from "./flows.ts"
import { Refund } from "./refund.ts"
import { Release } from "./release.ts"

let directory = ""
beforeEach(() => void vi.stubEnv("SIGNALBOX_DEMO_DIR", (directory = mkdtempSync(join(tmpdir(), "signalbox-demo-")))))
afterEach(() => rmSync(directory, { recursive: true }))

const ledger = () =>
  readFileSync(join(directory, "ledger.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).kind)

describe("the refund", () => {
  const request = { orderId: "A-1", customer: "customer@example.com", amountCents: 4_200, reason: "Damaged" }

  it.each([
    [{ approve: true, note: "Sorry" }, true, ["hold", "refund"]],
    [{ approve: false }, false, ["hold", "hold-released"]]
  ])("follows the answer %j", async (answer, refunded, lines) => {
    const world = await makeWorld()
    const engine = await world.start(flows)
    const id = await engine.run(Refund.start(request))
    await engine.rests(id)
    const [question] = await world.waits(id)
    expect(question!.detail.question.prompt).toContain("$42.00")
    await engine.run(engine.control.answer(question!.id, answer, operator))
    expect(await engine.run(Refund.execute(request, { executionId: id }))).toMatchObject({ refunded })
    expect(ledger()).toEqual(lines)
    expect(readdirSync(join(directory, "outbox"))).toHaveLength(1)
  })
})

describe("the release", () => {
  it("soaks, waits to be promoted, and refuses the same version afterwards", async () => {
    const world = await makeWorld()
    const engine = await world.start(flows)
    const request = { version: "1.4.0", notes: "Faster exports" }
    const id = await engine.run(Release.start(request))
    expect((await engine.rests(id)).waitReason).toBe("timer")
    await world.advance("10 seconds")
    await engine.until(async () => (await world.runRow(id)).waitReason === "event")
    await engine.run(engine.control.signal(id, "promote", null, operator))
    expect(await engine.run(Release.execute(request, { executionId: id }))).toMatchObject({ version: "1.4.0" })
    expect((await engine.run(Effect.flip(Release.execute(request)))).message).toBe("1.4.0 has been published already")
    expect(ledger()).toEqual(["canary", "published"])
  })
})
