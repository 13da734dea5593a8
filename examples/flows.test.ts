import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { gunzipSync } from "node:zlib"
import { Effect } from "effect"
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest"
import { makeWorld, operator } from "../lib/engine/test-support/world.ts"
import { payloadJsonSchema } from "../lib/operator/payloadSchema.ts"
import { Access } from "./access.ts"
import { Archive } from "./archive.ts"
import flows from "./flows.ts"
import { Proofread } from "./proofread.ts"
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

const openDemo = async () => {
  const world = await makeWorld()
  const engine = await world.start(flows)
  /** Answers the run's next question, and gives that question. */
  const answer = async (id: string, value: boolean | string) => {
    const wait = await engine.until(async () => (await world.waits(id)).find(({ detail }) => detail.question))
    await engine.run(engine.control.answer(wait.id, value, operator))
    return wait.detail.question
  }
  return { world, engine, answer }
}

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

  it("releases the hold when nobody answers in three days", async () => {
    const { world, engine } = await openDemo()
    const id = await engine.run(Refund.start(request))
    await engine.rests(id)
    await world.advance("3 days")
    expect(await engine.run(Refund.execute(request, { executionId: id }))).toEqual({ refunded: false })
    expect(ledger()).toEqual(["hold", "hold-released"])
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

describe("temporary access", () => {
  const request = { account: "support@example.com", purpose: "Find an invoice", minutes: 2 }
  const grants = () =>
    readdirSync(join(directory, "grants")).map((file) =>
      JSON.parse(readFileSync(join(directory, "grants", file), "utf8"))
    )

  it.each(["expired", "handed back"])("is granted, and revoked with the result %j", async (ending) => {
    const { world, engine, answer } = await openDemo()
    const id = await engine.run(Access.start(request))
    expect(await answer(id, true)).toMatchObject({ kind: "confirm" })
    expect(await answer(id, "Read only")).toMatchObject({ kind: "select" })
    await engine.until(async () => (await world.waits(id)).length === 2)
    await engine.rests(id)
    expect(grants()).toEqual([{ account: request.account, level: "Read only" }])

    if (ending === "expired") await world.advance("2 minutes")
    else await engine.run(engine.control.signal(id, "hand-back", null, operator))
    expect(await engine.run(Access.execute(request, { executionId: id }))).toBe(ending)
    expect(grants()).toEqual([])
  })

  it("grants nothing when it is refused", async () => {
    const { engine, answer } = await openDemo()
    const id = await engine.run(Access.start(request))
    await answer(id, false)
    expect(await engine.run(Access.execute(request, { executionId: id }))).toBe("refused")
    expect(readdirSync(directory)).toEqual([])
  })
})

describe("proofreading", () => {
  const request = { text: "The the shop closes on TODO." }

  it("asks for a rewrite in each round, and files the text that passes", async () => {
    const { world, engine, answer } = await openDemo()
    const id = await engine.run(Proofread.start(request))
    const first = await answer(id, "The shop closes on TODO.")
    const second = await answer(id, "The shop closes on Monday.")
    const { file } = await engine.run(Proofread.execute(request, { executionId: id }))

    expect(first).toMatchObject({ kind: "ask", prompt: expect.stringContaining("A word is doubled") })
    expect(second.prompt).toBe("Please rewrite this:\n\n> The shop closes on TODO.\n\n- It still has a TODO.")
    expect(readFileSync(join(directory, "announcements", file), "utf8")).toBe("The shop closes on Monday.")
    expect((await world.runRow(id)).round).toBe(3)
  })

  it("gives up when three drafts have the same problems", async () => {
    const { engine, answer } = await openDemo()
    const id = await engine.run(Proofread.start(request))
    await answer(id, "We we close on TODO.")
    await answer(id, "It it shuts on TODO.")
    const error = await engine.run(Effect.flip(Proofread.execute(request, { executionId: id })))
    expect(error._tag).toBe("proofread/NoProgress")
  })
})

describe("the archive", () => {
  it("stores each document in a child run, and tries a busy vault again", async () => {
    const { world, engine } = await openDemo()
    const documents = [
      { title: "Terms", text: "Returns are free." },
      { title: "Hours", text: "Nine to five." }
    ]
    const id = await engine.run(Archive.start({ documents }))
    const children = await engine.until(async () => {
      const runs = await world.client.run.findMany({ where: { flow: "archive/document" } })
      const atRest = runs.filter(({ status }) => status === "completed" || status === "suspended")
      return atRest.length === 2 ? atRest : undefined
    })
    const waits = await world.waits(children.find(({ status }) => status === "suspended")!.id)
    expect(waits[0]!.detail.message).toContain("vault is busy")

    await world.advance("6 seconds")
    const receipts = await engine.run(Archive.execute({ documents }, { executionId: id }))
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
    const { engine } = await openDemo()
    const listed = engine.control.flows()
    expect(listed.map((flow) => flow._tag).toSorted()).toEqual(["access", "archive", "proofread", "refund", "release"])
    for (const flow of listed) {
      const { properties, required } = payloadJsonSchema(flow.payloadSchema) as {
        properties: Record<string, { title?: string; examples: Array<string> }>
        required: Array<string>
      }
      expect(Object.keys(properties).filter((name) => !properties[name]!.title)).toEqual([])
      const payload = Object.fromEntries(required.map((name) => [name, properties[name]!.examples[0]!]))
      const id = await engine.run(engine.control.start({ flow: flow._tag, payload }, operator))
      expect((await engine.rests(id)).status).toBe("suspended")
    }
  })
})
