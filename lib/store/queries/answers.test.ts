import { expect, test } from "vitest"
import { plansOf } from "../../api/test-support/plans.ts"
import { analyse } from "../../api/test-support/seed.ts"
import { makeWorld } from "../../engine/test-support/world.ts"
import { scratchFile } from "../database/test-support/databases.ts"
import { onPostgres } from "../database/test-support/postgres.ts"
import { findAnswers } from "./answers.ts"

test("finds the latest answers of a long loop without reading its other waits", async () => {
  const { client } = await makeWorld(onPostgres ? undefined : `file:${scratchFile()}`)
  const run = { flow: "flow", status: "suspended", code: "", createdAt: 0, updatedAt: 0 }
  await client.run.createMany({ data: [1, 2].map((no) => ({ ...run, no, id: `run ${no}` })) })
  const waits = Array.from({ length: 3_000 }, (_, round) => ({
    runNo: round === 0 ? 2 : 1,
    round,
    name: "WaitFor/Approve#1",
    state: "done",
    reason: round % 2 === 0 ? "approval" : "event",
    detail: JSON.stringify(round % 2 === 0 ? { question: { name: "Approve" } } : {}),
    exit: JSON.stringify({ _tag: "Success", value: true }),
    settledAt: round
  }))
  await client.wait.createMany({ data: waits })
  await analyse(client)

  const plans = await plansOf(client, async () => {
    const rounds = (await findAnswers(client, [1])).map(({ round }) => round)
    expect([rounds.length, ...rounds.slice(0, 2)]).toEqual([200, 2_998, 2_996])
    expect(await findAnswers(client, [2])).toMatchObject([{ round: 0, name: "Approve" }])
  })
  expect(plans.join("\n")).toContain("Wait_answers_of_run_idx")
  expect(plans.filter((step) => /^SCAN (w|Wait)\b|Seq Scan on "Wait"|Wait_runNo_round/.test(step))).toEqual([])
})
