import { expect, test } from "vitest"
import { plansOf } from "../api/test-support/plans.ts"
import { analyse } from "../api/test-support/seed.ts"
import { makeWorld } from "../engine/test-support/world.ts"
import { scratchFile } from "./database/test-support/databases.ts"
import { onPostgres } from "./database/test-support/postgres.ts"
import { callColumn, findSameCalls, sampleCalls } from "./irreversibleCalls.ts"

const callWith = (text, site = ["flow"]) => ({ family: 1, action: "pay", input: { kind: "payload", text }, site })

test("finds the latest equal call of each site, among thousands, by its indexes", async () => {
  const { client } = await makeWorld(onPostgres ? undefined : `file:${scratchFile()}`)
  const run = { flow: "flow", status: "completed", code: "", createdAt: 0, updatedAt: 0 }
  await client.run.createMany({ data: [1, 2].map((no) => ({ ...run, no, id: `run ${no}` })) })
  const calls = [
    ...Array.from({ length: 3_000 }, (_, n) => [1, callWith(`other ${n}`)]),
    [1, callWith("same")],
    [1, callWith("same")],
    [2, callWith("same")],
    [2, callWith("same", ["flow", "step"])],
    [2, { ...callWith("same"), family: 2 }]
  ]
  const entries = calls.map(([runNo, call], seq) => {
    const data = JSON.stringify({ key: seq - 3_000 })
    return { runNo, round: 0, seq, kind: "started", at: seq, data, call: callColumn(call, runNo, 0, seq) }
  })
  await client.entry.createMany({ data: entries })
  await analyse(client)

  const plans = await plansOf(client, async () => {
    const found = await findSameCalls(client, callWith("same"), 1)
    expect(found.map(({ attempt, isSameSite }) => `${attempt.key} ${isSameSite}`).toSorted()).toEqual([
      "1 true",
      "2 true",
      "3 false"
    ])
    expect((await sampleCalls(client, callWith("new"), 2)).map(({ runNo }) => runNo).toSorted((a, b) => a - b)).toEqual(
      [1, 2]
    )
  })
  for (const index of ["Entry_call_idx", "Entry_runNo_call_idx"]) expect(plans.join("\n")).toContain(index)
  expect(plans.filter((step) => /^SCAN (e|Entry)\b|Seq Scan on "Entry"|SubPlan/.test(step))).toEqual([])
})
