import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, test, vi } from "vitest"
import { Questions } from "../engine/commands/Questions.ts"
import { Action, Flow, HumanTask, Interpreter } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { ask, idsOf, join, tokenFor } from "./test-support/people.ts"
import { serve } from "./test-support/serve.ts"

const forbidden = (code) => ({ status: 403, code })

test("an assigned task binds admins, and finds people and groups whatever their case or spacing", async () => {
  const box = await serve()
  await box.api.createGroup("Économie")
  const [ann, bob, root] = [
    await join(box, "ann", "approver"),
    await join(box, "bob", "approver", ["économie"]),
    await join(box, "root", "admin")
  ]
  const task = await ask(box, { assignees: [" ANN@example.com ", "ÉCONOMIE"], context: { order: 7 } })
  expect(task).toMatchObject({ context: { order: 7 }, mayAnswer: false, unanswerable: false })
  expect(task.assignees).toEqual([
    { name: "ANN@example.com", kind: "person" },
    { name: "ÉCONOMIE", kind: "group" }
  ])
  for (const admin of [root, box.api])
    await expect(admin.answer(task.id, true)).rejects.toMatchObject(forbidden("not_assigned"))
  expect([await root.countTasks(), await bob.countTasks()]).toEqual([
    { mine: 0, all: 1 },
    { mine: 1, all: 1 }
  ])

  expect((await bob.answer(task.id, false, " Too much ")).closed).toMatchObject({ byCaller: true })
  await expect(ann.answer(task.id, true)).rejects.toMatchObject({
    status: 409,
    message: expect.stringContaining(bob.email)
  })
  expect((await ann.getTask(task.id)).closed).toMatchObject({
    by: bob.email,
    answer: false,
    comment: "Too much",
    byCaller: false
  })
})

test("an approver sees the tasks that are open to them and those they answered, and nothing of runs", async () => {
  const box = await serve()
  const ann = await join(box, "ann", "approver")
  const hers = await ask(box, { assignees: [ann.email] }, box.api, "secret-run")
  const others = [await ask(box), await ask(box, { assignees: ["bob@example.com"] })]

  for (const view of ["mine", "all"] as const)
    expect(await ann.listTasks({ view })).toMatchObject({ items: [{ id: hers.id }], total: 1 })
  expect(await ann.countTasks()).toEqual({ mine: 1, all: 1 })
  expect((await ann.listTasks({ q: "secret-run" })).total).toBe(0)
  expect((await box.api.listTasks({ q: "secret-run" })).total).toBe(1)
  await expect(ann.listTasks({ run: "secret-run" })).rejects.toMatchObject({ status: 403 })
  const missing = await ann.getTask("999").catch(({ status, message }) => ({ status, message }))
  for (const { id } of others) {
    for (const attempt of [() => ann.getTask(id), () => ann.answer(id, true), () => ann.forecast(id, true)]) {
      await expect(attempt()).rejects.toMatchObject({ ...missing, status: 404 })
    }
  }

  await box.api.answer(others[0].id, true)
  const seen = [await ann.listTasks(), await ann.nextTask("0"), await ann.answer(hers.id, true)]
  expect(JSON.stringify(seen)).not.toMatch(/secret-run|"node"/)
  expect(await idsOf(ann.listTasks({ view: "answered" }))).toEqual([hers.id])
  expect(await idsOf(box.api.listTasks({ view: "answered" }))).toEqual([hers.id, others[0].id])
})

test("a starter cannot approve their own run, as an admin or through any token", async () => {
  const box = await serve()
  const [ann, bob] = [await join(box, "ann", "admin"), await join(box, "bob", "operator")]
  const hers = await tokenFor(box, ann, { name: "ci", role: "admin" })
  const atOneRemove = await tokenFor(box, hers, { name: "ci 2", role: "operator" })
  const nobodys = await tokenFor(box, box.api, { name: "bot", role: "operator" })
  for (const starter of [ann, hers]) {
    const { id } = await ask(box, { excludeStarter: true }, starter)
    for (const caller of [ann, hers, atOneRemove, nobodys, box.api]) {
      await expect(caller.answer(id, true)).rejects.toMatchObject(forbidden("own_run"))
      expect((await caller.countTasks()).mine).toBe(0)
    }
    expect((await bob.answer(id, true)).closed.by).toBe(bob.email)
  }
  expect((await hers.answer((await ask(box, { excludeStarter: true }, bob)).id, true)).closed.by).toBe("token:ci")
})

test("the first admin is still the starter of their runs after giving an address", async () => {
  const box = await serve()
  const admin = box.client(await box.signInByLink())
  const token = await tokenFor(box, admin, { name: "ci", role: "operator" })
  const task = await ask(box, { excludeStarter: true }, admin)
  expect(task.unanswerable).toBe(true)
  await admin.setPassword({ email: "ada@example.com", password: "a long password" })
  for (const caller of [admin, token])
    await expect(caller.answer(task.id, true)).rejects.toMatchObject(forbidden("own_run"))
})

test("a token answers an assigned task only through its groups", async () => {
  const box = await serve()
  await box.api.createGroup("finance")
  const ann = await join(box, "ann", "admin", ["finance"])
  const { id } = await ask(box, { assignees: [ann.email, "finance"] })
  const outside = await tokenFor(box, ann, { name: "finance", role: "operator" })
  await expect(outside.answer(id, true)).rejects.toMatchObject(forbidden("not_assigned"))
  const inside = await tokenFor(box, ann, { name: "chat", role: "approver", groups: ["finance"] })
  expect((await inside.answer(id, true)).closed.by).toBe("token:chat")
})

test.each([
  ["a reassignment", (box, _, task) => box.api.reassign(task.id, [])],
  ["a removal", (box, ann) => box.api.removePerson(ann.id)],
  ["a change of role", (box, ann) => box.api.setRole(ann.id, "viewer")],
  ["a change of group", (box, ann, _, group) => box.api.changeMembers(group.id, { remove: [ann.email] })]
])("%s that commits just before an answer wins", async (_, change) => {
  const box = await serve()
  const group = await box.api.createGroup("finance")
  const ann = await join(box, "ann", "approver", ["finance"])
  const task = await ask(box, { assignees: ["finance"] })
  const questions = Context.get(box.services, Questions)
  const { answer } = questions
  vi.spyOn(questions, "answer").mockImplementation((...request) =>
    Effect.andThen(
      Effect.promise(() => change(box, ann, task, group)),
      answer(...request)
    )
  )
  await expect(ann.answer(task.id, true)).rejects.toMatchObject({ status: 403 })
  expect((await box.api.getTask(task.id)).closed).toBeUndefined()
  expect((await box.api.listAudit({ action: "answer" })).items).toEqual([])
})

test("a task that nobody can answer is flagged, and cannot be reassigned to nobody", async () => {
  const box = await serve()
  await box.api.createGroup("empty")
  const [olga, vic] = [await join(box, "olga", "operator"), await join(box, "vic", "viewer")]
  const names = ["gone@example.com", "nowhere", "empty", vic.email, olga.email]
  const task = await ask(box, { assignees: names, excludeStarter: true }, olga)
  expect(task.unanswerable).toBe(true)
  expect(new Set(task.assignees.map(({ problem }) => problem ?? "")).size).toBe(names.length)
  for (const { name, problem } of task.assignees) {
    await expect(olga.reassign(task.id, [name])).rejects.toMatchObject({
      status: 422,
      message: expect.stringContaining(problem)
    })
  }
  expect((await olga.listAssignees()).items.filter(({ problem }) => !problem)).toEqual([
    { name: olga.email, kind: "person" }
  ])
})

test("a run and its row say whom its question is for, also once it is reassigned", async () => {
  const box = await serve()
  const bob = await join(box, "bob", "approver")
  const task = await ask(box, { assignees: ["finance"] })
  const shown = async () => [(await box.api.getRun(task.runId)).waits[0], (await box.api.listRuns({})).items[0].wait]
  await box.reaches(task.runId, "suspended")
  expect((await shown()).map(({ assignees }) => assignees)).toEqual([["finance"], ["finance"]])
  await box.api.reassign(task.id, [bob.email])
  expect((await shown()).map(({ assignees }) => assignees)).toEqual([[bob.email], [bob.email]])
})

test("a reassignment outlasts a wake, a restart and a second attempt", async () => {
  const before = await serve()
  const [ann, bob] = [await join(before, "ann", "approver"), await join(before, "bob", "approver")]
  const first = await ask(before, { assignees: [ann.email], maxAttempts: 2 })
  expect(await before.api.reassign(first.id, [bob.email, "BOB@example.com"], "Ann is away")).toMatchObject({
    assignees: [{ kind: "person" }],
    reassigned: { by: "admin token", reason: "Ann is away" }
  })
  await expect(ann.getTask(first.id)).rejects.toMatchObject({ status: 404 })

  const box = await before.restart()
  await box.api.resume(first.runId)
  await box.reaches(first.runId, "suspended")
  await Effect.runPromise(
    Context.get(box.services, Questions).answer(Number(first.id), "perhaps", { actor: "a program" })
  )
  const { askedAgainAs } = await box.until(
    () => box.api.getTask(first.id),
    (task) => task.askedAgainAs
  )
  expect((await box.client(ann.headers).listTasks()).items).toEqual([])
  expect(await box.client(bob.headers).getTask(askedAgainAs)).toMatchObject({
    attempt: 2,
    mayAnswer: true,
    rejection: expect.any(String)
  })
  await expect(box.api.reassign(first.id, [])).rejects.toMatchObject({ status: 409 })
})

const pay = vi.fn(() => Effect.void)
const Pay = Action.make("Pay", { payload: {}, tier: "irreversible" })
const Refund = Flow.make("Refund", {
  payload: {},
  error: Schema.Unknown,
  success: Schema.Unknown,
  body: () =>
    Node.branch(
      HumanTask.action.call({
        name: "ok",
        kind: "confirm",
        prompt: "Pay?",
        assignees: ["staff"],
        excludeStarter: true
      }),
      // oxlint-disable-next-line unicorn/no-thenable
      { if: (approved) => approved === true, then: () => Pay.call({}), else: () => Node.succeed(null) }
    )
})
const Order = Flow.make("Order", {
  payload: {},
  error: Schema.Unknown,
  success: Schema.Unknown,
  body: () => Refund.child({})
})
const flows = Layer.mergeAll(Pay.toLayer(pay), Interpreter.layer(Refund), Interpreter.layer(Order))

test("a child's task names the root's starter, and its forecast tells an approver the steps alone", async () => {
  const box = await serve({ flows })
  await box.api.createGroup("staff")
  const [olga, ann] = [await join(box, "olga", "operator", ["staff"]), await join(box, "ann", "approver", ["staff"])]
  await olga.startRun({ flow: "Order", payload: {} })
  const [task] = (
    await box.until(
      () => olga.listTasks(),
      ({ total }) => total === 1
    )
  ).items
  expect(task).toMatchObject({ flow: "Refund", startedBy: olga.email, whyNot: { code: "own_run" } })

  const step = { kind: "action", name: "Pay", tier: "irreversible", when: "next" }
  expect(await ann.forecast(task.id, true)).toEqual({
    known: true,
    steps: [step],
    ending: "completes",
    hasDependents: true
  })
  expect(await olga.forecast(task.id, true)).toMatchObject({ steps: [{ ...step, node: expect.any(String) }] })
  expect(await ann.forecast(task.id, false)).toMatchObject({ steps: [] })
  await expect(ann.forecast(task.id, "yes")).rejects.toMatchObject({ status: 422, code: "invalid_answer" })
  expect(pay).not.toHaveBeenCalled()
})

test("a wait's token is no credential, and no reply holds it", async () => {
  const box = await serve()
  const task = await ask(box)
  const { token } = JSON.parse((await box.database.wait.findUnique({ where: { id: Number(task.id) } })).detail)
  expect(token).toEqual(expect.any(String))
  await expect(box.client({ authorization: `Bearer ${token}` }).answer(task.id, true)).rejects.toMatchObject({
    status: 401
  })
  await expect(box.api.answer(token, true)).rejects.toMatchObject({ status: 404 })
  expect(JSON.stringify([task, await box.api.getRun(task.runId)])).not.toContain(token)
})
