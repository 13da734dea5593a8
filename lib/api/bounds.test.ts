import { expect, test } from "vitest"
import { maskedValue } from "./client.ts"
import { ask } from "./test-support/people.ts"
import { asAdmin, refusal, serve } from "./test-support/serve.ts"

test("an id or a name with a NUL in it never stands for the part before it", async () => {
  const box = await serve()
  await box.run("Wait", {}, "suspended", { id: "a" })
  for (const id of ["a\0b", "a\ud800"]) {
    await expect(box.api.startBulk({ action: "cancel", ids: [id] })).rejects.toMatchObject({ code: "name_invalid" })
  }
  await expect(box.api.getRun("a\0b")).rejects.toMatchObject({ status: 404 })
  expect((await box.api.countRuns({ flow: "Wait\0b" })).count).toBe(0)
  expect((await box.api.listAudit({ run: "a\0b" })).items).toEqual([])
})

test("no command takes a reason of more than 2,000 characters", async () => {
  const box = await serve()
  await box.run("Wait", {}, "suspended", { id: "a" })
  const routes = {
    "runs/a/quarantine": {},
    "runs/a/resume": {},
    "runs/a/interrupt": {},
    "runs/a/steps/key/decide": { decision: "fail" },
    bulk: { action: "cancel", ids: ["a"] }
  }
  for (const [route, rest] of Object.entries(routes)) {
    const reply = box.post(`/api/v1/${route}`, JSON.stringify({ ...rest, reason: "x".repeat(2_001) }))
    expect(await refusal(reply)).toMatchObject({ status: 422, message: expect.stringContaining("reason") })
  }
})

test("the longest search is answered, and a longer one is refused", async () => {
  const box = await serve()
  const words = Array.from({ length: 512 }, (_, at) => String.fromCodePoint(0x4e00 + at))
  const { id } = await box.run("Echo", { value: words.join("") }, "completed")
  await box.run("Echo", { value: words.slice(0, -1).join("") }, "completed")
  expect((await box.api.listRuns({ q: words.join(" ") })).items).toMatchObject([{ id }])
  expect((await box.api.listAudit({ actor: "a".repeat(1_024) })).items).toEqual([])
  expect((await box.send(`/api/v1/audit?actor=${"a".repeat(13_000)}`, { headers: asAdmin })).status).toBe(400)
})

// Work that grew with the square of either body would take hours.
test("a field named by a million spaces is refused, and a deep value full of markers is planned", async () => {
  const box = await serve()
  const spaces = JSON.stringify({ name: "a", query: "", [`${" ".repeat(1_000_000)}x`]: 1 })
  expect(await refusal(box.post("/api/v1/views", spaces))).toMatchObject({ status: 422, code: "invalid_body" })

  let value = Array.from({ length: 20_000 }, () => maskedValue)
  for (let depth = 0; depth < 900; depth++) value = [value]
  expect((await box.post("/api/v1/flows/Echo/plan", JSON.stringify({ payload: { value } }))).status).toBe(200)
})

test("a number beyond any column's range, or with a fraction, is never the database's error", async () => {
  const box = await serve()
  const { id } = await box.run("Wait", {}, "suspended")
  const paths = ["9999999999999999", "-9999999999999999", "1.5"].flatMap((odd) => [
    `runs?cursor=${odd}_${odd}`,
    `runs?sort=updated&cursor=${odd}_${odd}`,
    `runs?from=${odd}&endedFrom=${odd}`,
    `tasks?cursor=${odd}_${odd}`,
    `audit?cursor=${odd}&to=${odd}`,
    `runs/${id}/timeline?cursor=${odd}_${odd}_${odd}`,
    ...[2, 4, 6, 8].map((marks) => `runs/${id}/history?cursor=${Array(marks).fill(odd).join("_")}`),
    ...["timeline", "graph"].map((route) => `runs/${id}/${route}?round=${odd.slice(0, 12)}`)
  ])
  const failed = []
  for (const path of paths)
    if ((await box.send(`/api/v1/${path}`, { headers: asAdmin })).status >= 500) failed.push(path)
  expect(failed).toEqual([])
})

test("a question is listed and found whatever its text holds, beside one whose record is damaged", async () => {
  const box = await serve()
  const context = { nul: "a\0b", half: "\ud800", path: "C:\\u0000", price: "ÉTÉ (1+1)*[x]?" }
  const [odd, damaged] = [await ask(box, { context }), await ask(box)]
  await box.database.wait.update({ where: { id: Number(damaged.id) }, data: { detail: '{"question":' } })
  for (const q of ["", "été", "(1+1)*[x]?", "\\u0000"]) {
    expect((await box.api.listTasks({ view: "all", q })).items, q).toMatchObject([{ id: odd.id }])
  }
  for (const q of [".*", "***", "[a-z]", "^"])
    expect((await box.api.listTasks({ view: "all", q })).items, q).toEqual([])
  expect((await box.api.getTask(odd.id)).context).toEqual(context)
})
