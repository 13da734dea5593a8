import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { gunzipSync } from "node:zlib"
import * as Effect from "effect/Effect"
import { createTestEngine, type TestEngine } from "signalbox/testing"
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest"
import { controlOf } from "../lib/engine/test-support/control.ts"
import { payloadJsonSchema } from "../lib/operator/flows/payloadSchema.ts"
import { Access } from "./access.ts"
import { Archive } from "./archive.ts"
import flows from "./flows.ts"
import { Proofread } from "./proofread.ts"
import { Refund } from "./refund.ts"
import { Release } from "./release.ts"

let directory = ""
let engine: TestEngine
beforeEach(async () => {
  vi.stubEnv("SIGNALBOX_DEMO_DIR", (directory = mkdtempSync(join(tmpdir(), "signalbox-demo-"))))
  engine = await createTestEngine(flows)
})
afterEach(async () => {
  await engine.close()
  rmSync(directory, { recursive: true })
})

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
  ])("follows the answer %j, given after a restart", async (answer, refunded, lines) => {
    const run = await engine.start(Refund, request)
    expect((await run.question()).prompt).toContain("$42.00")
    await engine.restart()
    await run.answer(answer)
    expect(await run.result()).toMatchObject({ refunded })
    expect(ledger()).toEqual(lines)
    expect(readdirSync(join(directory, "outbox"))).toHaveLength(1)
  })

  it("releases the hold when nobody answers in three days", async () => {
    const run = await engine.start(Refund, request)
    await engine.skip("3 days")
    expect(await run.result()).toEqual({ refunded: false })
    expect(ledger()).toEqual(["hold", "hold-released"])
  })
})

describe("the release", () => {
  it("soaks, waits to be promoted, and refuses the same version afterwards", async () => {
    const request = { version: "1.4.0", notes: "Faster exports" }
    const run = await engine.start(Release, request)
    expect(await run.waits()).toMatchObject([{ reason: "timer" }])
    await engine.skip("10 seconds")
    expect(await run.waits()).toMatchObject([{ reason: "event", name: "promote" }])
    await run.signal("promote")
    expect(await run.result()).toMatchObject({ version: "1.4.0" })

    const again = await engine.start(Release, request)
    expect((await again.error()).message).toBe("1.4.0 has been published already")
    expect(ledger()).toEqual(["canary", "published"])
  })
})

describe("temporary access", () => {
  const request = { account: "support@example.com", purpose: "Find an invoice", minutes: 2 }
  const grants = () =>
    readdirSync(join(directory, "grants")).map((file) =>
      JSON.parse(readFileSync(join(directory, "grants", file), "utf8"))
    )

  it.each(["expired", "handed back"])("is granted, and revoked with the result %j", async (ending) => {
    const run = await engine.start(Access, request)
    await run.answer(true)
    await run.answer("Read only")
    expect(grants()).toEqual([{ account: request.account, level: "Read only" }])

    await (ending === "expired" ? engine.skip("2 minutes") : run.signal("hand-back"))
    expect(await run.result()).toBe(ending)
    expect(grants()).toEqual([])
  })

  it("is revoked when its run is cancelled, after a restart too", async () => {
    const run = await engine.start(Access, request)
    await run.answer(true)
    await run.answer("Administrator")
    await engine.restart()
    expect(grants()).toHaveLength(1)
    await run.cancel()
    expect([await run.status(), grants()]).toEqual(["cancelled", []])
  })

  it("grants nothing when it is refused", async () => {
    const run = await engine.start(Access, request)
    await run.answer(false)
    expect(await run.result()).toBe("refused")
    expect(readdirSync(directory)).toEqual([])
  })
})

describe("proofreading", () => {
  const request = { text: "The the shop closes on TODO." }

  it("asks for a rewrite in each round, and files the text that passes", async () => {
    const run = await engine.start(Proofread, request)
    expect((await run.question()).prompt).toContain("A word is doubled")
    await run.answer("The shop closes on TODO.")
    expect((await run.question()).prompt).toBe(
      "Please rewrite this:\n\n> The shop closes on TODO.\n\n- It still has a TODO."
    )
    await run.answer("The shop closes on Monday.")
    const { file } = await run.result()
    expect(readFileSync(join(directory, "announcements", file), "utf8")).toBe("The shop closes on Monday.")
  })

  it("gives up when three drafts have the same problems", async () => {
    const run = await engine.start(Proofread, request)
    await run.answer("We we close on TODO.")
    await run.answer("It it shuts on TODO.")
    expect((await run.error())._tag).toBe("proofread/NoProgress")
  })
})

describe("the archive", () => {
  it("stores each document in a child run, and tries a busy vault again", async () => {
    const documents = [
      { title: "Terms", text: "Returns are free." },
      { title: "Hours", text: "Nine to five." }
    ]
    const run = await engine.start(Archive, { documents })
    await expect(run.result()).rejects.toThrow(/"archive\/document" waits for another try .* vault is busy/)

    await engine.skip("6 seconds")
    const receipts = await run.result()
    expect(receipts.map(({ title }) => title)).toEqual(["Terms", "Hours"])
    for (const [index, { sha256 }] of receipts.entries()) {
      const copies = readdirSync(join(directory, "vaults"), { recursive: true, encoding: "utf8" })
        .filter((path) => path.endsWith(`${sha256}.gz`))
        .map((path) => gunzipSync(readFileSync(join(directory, "vaults", path))).toString())
      expect(copies.filter((text) => text === documents[index]!.text).length).toBeGreaterThanOrEqual(2)
    }
  })
})

describe("the start forms", () => {
  it("label every field, and give examples that start a run", async () => {
    const control = controlOf(await engine.runEffect(Effect.context()))
    const listed = control.flows()
    expect(listed.map((flow) => flow._tag).toSorted()).toEqual(["access", "archive", "proofread", "refund", "release"])
    for (const flow of listed) {
      const { properties, required } = payloadJsonSchema(flow.payloadSchema) as {
        properties: Record<string, { title?: string; examples: Array<string> }>
        required: Array<string>
      }
      expect(Object.keys(properties).filter((name) => !properties[name]!.title)).toEqual([])
      const payload = Object.fromEntries(required.map((name) => [name, properties[name]!.examples[0]!]))
      await engine.runEffect(control.start({ flow: flow._tag, payload }, { actor: "operator@example.com" }))
      const [run] = await engine.runs(flow)
      expect(await run!.status()).toBe("suspended")
    }
  })
})
