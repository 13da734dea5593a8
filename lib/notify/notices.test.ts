import { Webhook } from "standardwebhooks"
import { expect, test } from "vitest"
import { hideTable, refuseInserts } from "../store/database/test-support/damage.ts"
import { urls } from "../../components/urls.ts"
import { epoch, operator } from "../engine/test-support/world.ts"
import { noteReassignment } from "../store/outbox/notices.ts"
import { commitTo } from "../store/write/commit.ts"
import { openOffice, origin, secret, webhookTo } from "./test-support/office.ts"
import { httpReceiver } from "./test-support/receivers.ts"

const hour = 3_600_000
const verified = ({ body, headers }) => new Webhook(secret).verify(body, headers)
const kindsOf = (rows) => rows.map(({ kind }) => kind)

const open = async (options = {}) => {
  const hook = await httpReceiver()
  return [await openOffice(webhookTo(hook.url), options), hook] as const
}

test("a question is announced by a signed webhook that links to its page and leaves out its context", async () => {
  const [office, hook] = await open()
  const id = await office.ask({ assignees: ["finance"], context: { iban: "DE00" } })
  const [request] = await hook.atLeast(1)
  expect(verified(request)).toEqual({
    type: "question.opened",
    timestamp: "2030-01-01T00:00:00.000Z",
    data: {
      url: origin + urls.task(String(id)),
      run: { id: "run", flow: "ask", startedBy: operator.actor },
      question: {
        id: String(id),
        name: "q",
        kind: "confirm",
        prompt: "Refund 40 EUR?",
        attempt: 1,
        assignees: ["finance"],
        deadline: null
      }
    }
  })
})

test("a failure is announced by its tag, without the run's values", async () => {
  const [office, hook] = await open()
  const id = "a/b?c#<d> é"
  await office.fail(id)
  const [request] = await hook.atLeast(1)
  expect(verified(request)).toMatchObject({
    type: "run.failed",
    data: { url: origin + urls.run(id), fault: "Declined" }
  })
  expect(request.body).not.toContain("4242")
})

test("each quarantine is announced, while resumes and crashes announce no question again", async () => {
  const [office, hook] = await open()
  const id = await office.ask()
  for (const reason of ["first", "second"]) {
    await office.engine.run(office.engine.control.quarantine("run", { ...operator, reason }))
    await office.when((rows) => rows.every(({ state }) => state === "delivered"))
    await office.restart()
    await office.engine.run(office.engine.control.resume("run", operator))
    await office.engine.reaches("run", "suspended")
    await office.world.advance(1)
  }
  await office.answer(id)
  await office.engine.reaches("run", "completed")
  expect(kindsOf(await office.rows())).toEqual(["question.opened", "run.quarantined", "run.quarantined"])
  expect(hook.items).toHaveLength(3)
  expect(verified(hook.items[2]).data.quarantine).toEqual({ cause: "operator", by: operator.actor, reason: "second" })
})

test("a commit that is written twice adds its notices once", async () => {
  const [office] = await open({
    intercept: (commit) => async (batch) => {
      const only = (tag) => batch.filter(({ _tag }) => _tag === tag)
      // Before its release the driver still owns the run, so both writes of a wait are accepted.
      await commit(only("PutWait"))
      const committed = await commit(batch)
      await commit(only("EndRound"))
      return committed
    }
  })
  await office.ask({ timeoutMs: hour })
  await office.fail("other")
  expect(kindsOf(await office.rows())).toEqual(["question.opened", "question.deadline_near", "run.failed"])
})

test("a change is not committed without its notice", async () => {
  const [office] = await open()
  await office.ask()
  await office.reach("delivered")
  await refuseInserts(office.world.client, "Delivery")
  const exit = await office.engine.exit(office.engine.control.quarantine("run", { ...operator, reason: "hold" }))
  expect(exit._tag).toBe("Failure")
  expect(await office.world.runRow("run")).toMatchObject({ status: "suspended" })
})

test("a question that is asked again after a refused answer is announced again", async () => {
  const [office, hook] = await open()
  const id = await office.ask()
  await office.reach("delivered")
  await office.answer(id, "perhaps")
  expect((await hook.atLeast(2)).map((request) => verified(request).data.question.attempt)).toEqual([1, 2])
})

test.each([
  [8 * hour, 7 * hour],
  [hour, hour / 2]
])("a question with %i ms to answer is brought up after %i ms, across a crash", async (timeoutMs, after) => {
  const [office, hook] = await open()
  await office.ask({ timeoutMs })
  expect((await office.reach("delivered", "waiting"))[1].dueAt).toBe(epoch + after)
  await office.restart(after - 1)
  await office.world.advance(1)
  expect((await office.reach("delivered", "delivered"))[1].triedAt).toBe(epoch + after)
  expect(verified(hook.items[1])).toMatchObject({
    type: "question.deadline_near",
    data: { question: { deadline: new Date(epoch + timeoutMs).toISOString() } }
  })
})

test.each([
  ["answered", (office, id) => office.answer(id)],
  ["cancelled", (office) => office.engine.run(office.engine.control.cancel("run", operator))],
  [
    "overdue in quarantine",
    async (office) => {
      await office.engine.run(office.engine.control.quarantine("run", { ...operator, reason: "hold" }))
      await office.reach("delivered", "waiting", "delivered")
      await office.restart(hour)
    }
  ]
])("the reminder of a question that is %s is dropped", async (_, close) => {
  const [office, hook] = await open()
  const id = await office.ask({ timeoutMs: hour })
  await office.reach("delivered", "waiting")
  await close(office, id)
  await office.world.advance(hour / 2)
  await office.when((rows) => rows[1].state === "dropped")
  expect(hook.items.map((request) => verified(request).type)).not.toContain("question.deadline_near")
})

test("a reassignment is announced once, with its assignees", async () => {
  const [office, hook] = await open()
  const id = await office.ask({ assignees: ["finance"] })
  await office.reach("delivered")
  const commit = commitTo(office.world.client, { channels: ["webhook"], remindMillis: hour, onNotices: () => {} })
  const run = (tx, news) => noteReassignment(tx, { id, runNo: 1 }, ["legal"], epoch, news)
  for (const _ of [1, 2]) expect((await commit([{ _tag: "Command", run }])).news.hasNotices).toBe(true)
  await office.restart()
  await office.reach("delivered", "delivered")
  expect(verified(hook.items[1])).toMatchObject({
    type: "question.reassigned",
    data: { question: { assignees: ["legal"] } }
  })
})

test("while notifications are off, the engine does not touch the outbox", async () => {
  const office = await openOffice({})
  await hideTable(office.world.client, "Delivery")
  await office.ask({ timeoutMs: hour })
  await office.engine.run(office.engine.control.quarantine("run", { ...operator, reason: "hold" }))
  await office.fail("other")
  expect(office.engine.control.health()).toEqual({ ok: true })
  expect(await office.world.runRow("other")).toMatchObject({ status: "failed" })
})
