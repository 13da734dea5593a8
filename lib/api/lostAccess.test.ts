import { expect, test } from "vitest"
import { auditExportPath, exportPath } from "./client.ts"
import { ask, join, tokenFor } from "./test-support/people.ts"
import { seed } from "./test-support/seed.ts"
import { serve } from "./test-support/serve.ts"

/** Sends a request whose body arrives only after `meanwhile`, which runs once the server has begun to read it. */
const postLate = (box, path, body, headers, meanwhile) => {
  const pull = async (controller) => {
    await meanwhile()
    controller.enqueue(new TextEncoder().encode(JSON.stringify(body)))
    controller.close()
  }
  return box.post(path, new ReadableStream({ pull }, { highWaterMark: 0 }), headers)
}

test("a request is judged by the rights that its sender has once its body has arrived", async () => {
  const box = await serve()
  const { id } = await box.run("Wait", {}, "suspended")
  const ann = await join(box, "ann", "operator")
  const robot = await tokenFor(box, box.api, { name: "robot", role: "operator" })
  const cancel = await postLate(box, `/api/v1/runs/${id}/interrupt`, {}, ann.headers, () =>
    box.api.setRole(ann.id, "viewer")
  )
  const start = await postLate(box, "/api/v1/runs", { flow: "Wait", payload: {} }, robot.headers, () =>
    box.api.revokeToken(robot.id)
  )
  expect([cancel.status, start.status]).toEqual([403, 401])
  expect((await box.api.listRuns()).items).toMatchObject([{ id, status: "suspended" }])
})

test.each([
  ["stops when its author is demoted", (box, ann) => box.api.setRole(ann.id, "viewer"), "stopped"],
  ["stops when its author is removed", (box, ann) => box.api.removePerson(ann.id), "stopped"],
  ["goes on when its author signs out", (_, ann) => ann.signOut(), "finished"]
])("a bulk command %s", async (_, change, state) => {
  const box = await serve({ begin: false })
  const ann = await join(box, "ann", "operator")
  const { id } = await ann.startBulk({ action: "cancel", ids: Array.from({ length: 500 }, (_, at) => `run ${at}`) })
  await change(box, ann)
  await expect.poll(() => box.api.getBulk(id), { timeout: 20_000 }).toHaveProperty("finishedAt")
  const bulk = await box.api.getBulk(id)
  expect([bulk.state, bulk.refused === bulk.total]).toEqual([state, state === "finished"])
})

test.each([
  ["runs", exportPath({ format: "csv" })],
  ["the audit log", auditExportPath({ format: "csv" })]
])("an export of %s is broken off when its reader is demoted, and by no other change", async (_, path) => {
  const box = await serve({ begin: false })
  await seed(box.database, 30, Date.now())
  await box.database.audit.createMany({
    data: Array.from({ length: 1_200 }, (_, at) => ({ at, actor: "ann", action: "start" }))
  })
  const ann = await join(box, "ann", "operator")
  const begin = async () => {
    const { body } = await box.send(path, { headers: ann.headers })
    const reader = body.getReader()
    await reader.read()
    reader.releaseLock()
    return () => body.pipeTo(new WritableStream())
  }
  const finishFirst = await begin()
  await box.api.createGroup("finance")
  await expect(finishFirst()).resolves.toBeUndefined()
  const finishSecond = await begin()
  await box.api.setRole(ann.id, "approver")
  await expect(finishSecond()).rejects.toThrow("The approver role cannot")
})

test("a demoted admin cannot answer for a group through a token that they made", async () => {
  const box = await serve()
  await join(box, "ada", "admin")
  const ann = await join(box, "ann", "admin")
  await box.api.createGroup("finance")
  const grouped = await tokenFor(box, ann, { name: "grouped", role: "approver", groups: ["finance"] })
  const plain = await tokenFor(box, ann, { name: "plain", role: "operator" })
  const task = await ask(box, { assignees: ["finance"] })
  await box.api.setRole(ann.id, "operator")
  await expect(grouped.answer(task.id, true)).rejects.toMatchObject({ status: 401 })
  expect((await plain.getTask(task.id)).mayAnswer).toBe(false)
})
