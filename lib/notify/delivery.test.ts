import * as Effect from "effect/Effect"
import { expect, test, vi } from "vitest"
import { epoch, operator } from "../engine/test-support/world.ts"
import { openOffice, webhookTo } from "./test-support/office.ts"
import { httpReceiver } from "./test-support/receivers.ts"

const open = async (status?: number, headers = {}) => {
  const hook = await httpReceiver()
  if (status) hook.respond = (response) => response.writeHead(status, headers).end(`Nothing at ${hook.url}`)
  return [await openOffice(webhookTo(hook.url)), hook] as const
}
const accept = (response) => response.writeHead(200).end()
const tried = async (office, attempts) => (await office.when(([row]) => row?.attempts === attempts))[0]
const refusalOf = async (office, effect) => (await office.engine.run(Effect.flip(effect))).code

test("a delivery backs off across a crash, and keeps its id and body", async () => {
  const [office, hook] = await open(503)
  await office.fail()
  expect(await tried(office, 1)).toMatchObject({
    state: "retrying",
    dueAt: epoch + 10_000,
    problem: "The receiver answered 503 Service Unavailable."
  })
  await office.world.advance("10 seconds")
  expect(await tried(office, 2)).toMatchObject({ dueAt: epoch + 30_000 })
  hook.respond = accept
  await office.restart("19 seconds")
  await office.world.advance("1 second")
  expect(await tried(office, 3)).toMatchObject({ state: "delivered", triedAt: epoch + 30_000, problem: null })
  expect(hook.items).toHaveLength(3)
  expect(new Set(hook.items.map(({ headers, body }) => headers["webhook-id"] + body)).size).toBe(1)
})

test("a receiver that asks for time is given it", async () => {
  const [office] = await open(429, { "retry-after": "120" })
  await office.fail()
  expect(await tried(office, 1)).toMatchObject({ state: "retrying", dueAt: epoch + 120_000 })
})

test("a receiver that is down is given up on after a day, in words without its URL", async () => {
  const [office, hook] = await open()
  hook.close()
  await office.fail()
  await tried(office, 1)
  await office.restart("23 hours")
  expect(await tried(office, 2)).toMatchObject({ state: "retrying" })
  await office.restart("1 hour")
  expect(await tried(office, 3)).toMatchObject({
    state: "failed",
    dueAt: null,
    problem: "The receiver could not be reached (ECONNREFUSED). Given up after 24 hours."
  })
})

test("a redirect is a refusal, and is not followed", async () => {
  const [office, hook] = await open(307, { location: "/elsewhere" })
  await office.fail()
  expect((await office.reach("failed"))[0].problem).toMatch(/307 .*redirects are not followed/)
  expect(hook.items.map(({ path }) => path)).toEqual(["/secret-path"])
})

test("a silent receiver holds up no run, no other channel and no shutdown, and then times out", async () => {
  const [hook, slack] = [await httpReceiver(), await httpReceiver()]
  hook.respond = () => {}
  const office = await openOffice({ ...webhookTo(hook.url), SIGNALBOX_SLACK_URL: slack.url })
  await office.fail()
  await office.reach("waiting", "delivered")
  const id = await office.ask({}, "other")
  await office.reach("waiting", "delivered", "waiting", "delivered")
  await office.answer(id)
  await office.engine.reaches("other", "completed")
  await hook.atLeast(1)

  await office.engine.stop()
  await office.restart()
  const [first, again] = await hook.atLeast(2)
  expect(again.headers["webhook-id"]).toBe(first.headers["webhook-id"])
  await office.reach("waiting", "delivered", "dropped", "delivered")
  await office.world.advance("20 seconds")
  expect(await tried(office, 1)).toMatchObject({ state: "retrying", problem: "No answer came within 20 seconds." })
})

test("what was sent is not sent again while the database cannot record it", async () => {
  const [office, hook] = await open()
  const failed = new Promise((resolve) => {
    vi.spyOn(office.world.client.delivery, "updateMany").mockImplementationOnce(async () => {
      setImmediate(resolve)
      throw new Error("The disk is full")
    })
  })
  await office.fail()
  await failed
  await office.world.advance("30 seconds")
  await office.reach("delivered")
  expect(hook.items).toHaveLength(1)
})

test("an operator can try a refused delivery again, which is audited", async () => {
  const [office, hook] = await open(404)
  await office.fail()
  const [{ id, problem }] = await office.reach("failed")
  expect(problem).toBe("The receiver answered 404 Not Found.")

  await office.restart(0, {})
  expect(await refusalOf(office, office.notifications.retry(id, operator))).toBe("channel_off")
  await office.restart()
  hook.respond = accept
  await office.engine.run(office.notifications.retry(id, operator))
  await office.reach("delivered")
  expect(await office.world.client.audit.findMany({ where: { action: "retry_delivery" } })).toMatchObject([
    { actor: operator.actor, runId: "run" }
  ])
  expect(await refusalOf(office, office.notifications.retry(id, operator))).toBe("delivery_not_failed")
  expect(await refusalOf(office, office.notifications.retry(99, operator))).toBe("delivery_not_found")
})

test("deliveries are listed in pages, with trouble first, and counted by channel", async () => {
  const [office, hook] = await open()
  for (const [position, status] of [410, 200, 500, 410, 200].entries()) {
    hook.respond = (response) => response.writeHead(status).end()
    await office.fail(`run-${position}`)
    await office.when((rows) => rows[position]?.attempts)
  }
  const pages = []
  let cursor
  do {
    const page = await office.engine.run(office.notifications.deliveries({ limit: 2, cursor }))
    expect(page).toMatchObject({ total: 5, counts: { failed: 2, retrying: 1, delivered: 2 } })
    pages.push(page.items.map(({ runId }) => runId))
    cursor = page.nextCursor
  } while (cursor)
  expect(pages).toEqual([["run-3", "run-0"], ["run-2", "run-4"], ["run-1"]])
  expect(await refusalOf(office, office.notifications.deliveries({ cursor: "7" }))).toBe("bad_cursor")
  expect(await office.engine.run(office.notifications.channels)).toMatchObject([
    { name: "webhook", on: true, counts: { failed: 2 } },
    { name: "slack", on: false, counts: { failed: 0 } },
    { name: "mail", on: false }
  ])
})

test("nothing is read while idle, and settled deliveries go after 14 days unless their question is open", async () => {
  const [office] = await open()
  await office.ask()
  await office.fail("other")
  await office.reach("delivered", "delivered")
  await office.world.advance("1 hour")
  const reads = [
    vi.spyOn(office.world.client.delivery, "findMany"),
    vi.spyOn(office.world.client.delivery, "aggregate")
  ]
  await office.world.advance("13 days")
  for (const read of reads) expect(read).not.toHaveBeenCalled()
  expect(await office.rows()).toHaveLength(2)
  expect(reads[0]).toHaveBeenCalledOnce()
  await office.world.advance("1 day")
  expect(await office.reach("delivered")).toMatchObject([{ kind: "question.opened" }])
})
