import { expect, test } from "vitest"
import { refuseInserts } from "../store/database/test-support/damage.ts"
import { auditActions, auditExportPath } from "./definition/index.ts"
import { ask, idsOf, join } from "./test-support/people.ts"
import { asAdmin, serve } from "./test-support/serve.ts"

test("each action records who, what, when and why, and the log is filtered and paged", async () => {
  const box = await serve()
  const ann = await join(box, "ann", "operator")
  const task = await ask(box)
  const group = await box.api.createGroup("finance", [], "new team")
  await box.api.changeMembers(group.id, { add: [ann.email], reason: "joined" })
  await ann.reassign(task.id, ["finance"], "theirs")
  await ann.answer(task.id, false, "too\0much")
  await box.api.removeGroup(group.id, "disbanded")
  const { token } = await box.api.createToken({ name: "ci", role: "viewer", reason: "builds" })
  await box.api.revokeToken(token.id, "leaked")
  await box.api.renewLink(ann.id, "forgot")
  await box.api.setRole(ann.id, "viewer", "moved")
  await box.api.removePerson(ann.id, "left")

  const { items } = await box.api.listAudit()
  expect(items.map(({ action, reason = "" }) => `${action} ${reason}`.trim()).toReversed()).toEqual([
    "invite",
    "accept_invitation",
    "start",
    "create_group new team",
    "change_members joined",
    "reassign theirs",
    "answer too\ufffdmuch",
    "remove_group disbanded",
    "create_token builds",
    "revoke_token leaked",
    "renew_link forgot",
    "set_role moved",
    "remove_person left"
  ])
  expect(auditActions).toEqual(expect.arrayContaining(items.map(({ action }) => action)))

  const [answer, reassignment] = (await box.api.listAudit({ actor: "ANN@", run: task.runId })).items
  expect(answer).toMatchObject({
    actor: ann.email,
    at: (await box.api.getTask(task.id)).closed.at,
    detail: { answer: false }
  })
  expect(reassignment.detail).toMatchObject({ from: [], to: ["finance"] })
  expect(await idsOf(box.api.listAudit({ action: "answer", from: answer.at, to: answer.at + 1 }))).toEqual([answer.id])
  for (const time of [{ to: answer.at }, { from: answer.at + 1 }]) {
    expect(await idsOf(box.api.listAudit({ action: "answer", ...time }))).toEqual([])
  }
  const { nextCursor: cursor } = await box.api.listAudit({ limit: 10 })
  expect(await box.api.listAudit({ cursor })).toEqual({ items: items.slice(10), nextCursor: null })
})

test("a start and a signal keep their reasons", async () => {
  const box = await serve()
  const { id } = await box.run("Wait", {}, "suspended", { reason: "a drill" })
  await box.api.signal(id, "go", 1, "all clear")
  expect((await box.api.listAudit({ run: id })).items).toMatchObject([
    { action: "signal", reason: "all clear" },
    { action: "start", reason: "a drill" }
  ])
})

test("a change whose record cannot be written does not happen", async () => {
  const box = await serve()
  const ann = await join(box, "ann", "operator")
  const task = await ask(box)
  await refuseInserts(box.database, "Audit")
  const attempts = [
    () => ann.reassign(task.id, [ann.email]),
    () => ann.answer(task.id, true),
    () => box.api.removePerson(ann.id)
  ]
  for (const attempt of attempts)
    await expect(attempt()).rejects.toMatchObject({ status: expect.toBeOneOf([500, 503]) })
  expect(await ann.getTask(task.id)).toEqual(task)
})

test("an export holds every match, and a reason stays text in it", async () => {
  const box = await serve()
  const data = Array.from({ length: 1_001 }, (_, at) => ({ at, actor: "ann@example.com", action: "resume" }))
  await box.database.audit.createMany({ data })
  await box.api.createGroup("finance", [], '=1+1,"\u001b[2J"')
  const file = (query) => box.send(auditExportPath(query), { headers: asAdmin })

  const entries = await (await file({ format: "json", action: "resume" })).json()
  expect(entries.map(({ at }) => at).toReversed()).toEqual(data.map(({ at }) => at))
  const csv = await file({ format: "csv", action: "create_group" })
  expect(csv.headers.get("content-disposition")).toContain("audit.csv")
  const [head, row] = (await csv.text()).split("\r\n")
  expect(head).toBe("id,at,actor,action,runId,reason,detail")
  expect(row).toContain(String.raw`,"'=1+1,""\u001b[2J""",`)
})
