import { expect, test } from "vitest"
import { exportPath } from "./client.ts"
import { seed } from "./test-support/seed.ts"
import { asAdmin, serve } from "./test-support/serve.ts"

const download = (box, query) => box.send(exportPath(query), { headers: asAdmin })

test("an export holds every run that matches, past any page", async () => {
  const box = await serve({ begin: false })
  await seed(box.database, 300, Date.now())
  const status = ["completed", "failed"]
  const expected = await box.database.run.findMany({ where: { status: { in: status } }, orderBy: { no: "asc" } })
  const runs = await (await download(box, { format: "json", status, sort: "oldest" })).json()
  expect(runs.map((run) => run.id)).toEqual(expected.map((run) => run.id))
  expect(runs[0].payload.customer).toContain("@example.com")
  expect(await (await download(box, { format: "json", flow: "none" })).json()).toEqual([])
})

test("text stays text in a spreadsheet and a terminal", async () => {
  const box = await serve()
  const ids = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "007", "1234567890123456789", 'é,"x"']
  for (const id of ids) await box.run("Echo", { value: "\u001b[2J\u009b" }, "completed", { id })
  await box.database.run.updateMany({ data: { key: "\t=1\u001b[2J" } })

  const reply = await download(box, { format: "csv", sort: "oldest" })
  expect(reply.headers.get("content-disposition")).toBe('attachment; filename="runs.csv"')
  const [head, ...rows] = Buffer.from(await reply.arrayBuffer())
    .toString()
    .trimEnd()
    .split("\r\n")
  expect(head).toMatch(/^\ufeffid,flow,status,key,/)
  expect(rows.map((row) => row.split(',"Echo"')[0])).toEqual([...ids.slice(0, -1).map((id) => `"'${id}"`), '"é,""x"""'])
  expect(rows[0]).toContain(`"'\t=1\\u001b[2J"`)
  expect(rows.join()).not.toMatch(/[^\P{Cc}\t]/u)

  const json = await (await download(box, { format: "json", q: "=1+1" })).text()
  expect(json).not.toMatch(/[^\P{Cc}\n]/u)
  expect(JSON.parse(json)).toMatchObject([{ id: "=1+1", result: "\u001b[2J\u009b" }])
})
