/// <reference types="node" />
import assert from "node:assert/strict"
import { createTestEngine } from "signalbox/testing"
import { test } from "vitest"
import flows, { Refund } from "./flows.js"

test("a refund waits for its answer, and is paid only if it is approved", async () => {
  const engine = await createTestEngine(flows)
  try {
    const approved = await engine.start(Refund, { cents: 4200 })
    assert.equal((await approved.question()).prompt, "Refund 4200 cents?")
    await approved.answer(true)
    assert.equal(await approved.result(), "Paid 4200 cents")

    const declined = await engine.start(Refund, { cents: 900 })
    await declined.answer(false)
    assert.equal(await declined.result(), "Declined")
  } finally {
    await engine.close()
  }
})
