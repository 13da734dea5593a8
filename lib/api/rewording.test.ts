import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { answerTask } from "../cli/remote/answer.ts"
import { serveCommands } from "../cli/test-support/shell.ts"
import { Action, Flow, HumanTask, Interpreter, WaitFor } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { open } from "../testing/test-support/open.ts"
import { join } from "./test-support/people.ts"
import { serve } from "./test-support/serve.ts"

const Pay = Action.make("Pay", { payload: { amount: Schema.Int }, success: Schema.Int, tier: "irreversible" })
const changed = { status: 409, code: "question_changed" }

const refund = (amount, wording = { context: { amount } }) => {
  const question = HumanTask.action.call({ name: "Approve", kind: "confirm", prompt: "Pay?", ...wording })
  const body = () => Node.andThen(question, Node.andThen(WaitFor.action.call({ name: "go" }), Pay.call({ amount })))
  const flow = Flow.make("Refund", { payload: {}, success: Schema.Int, error: Schema.Unknown, body })
  const paying = Pay.toLayer((payment) => Effect.succeed(payment.amount))
  return { flow, flows: Layer.merge(Interpreter.layer(flow), paying) }
}

const deployed = async (before, after, { meanwhile, start = serve } = {}) => {
  const first = await serve(before)
  const { waits } = await first.run("Refund", {}, "suspended", { id: "run" })
  const task = await first.api.getTask(waits[0].taskId)
  await meanwhile?.(first, task)
  await first.stop()
  return { task, ...(await start({ directory: first.directory, flows: after.flows })) }
}

test("a task shows its new wording when it is opened, and an answer must be to that", async () => {
  const { api, task } = await deployed(refund(100), refund(10_000))
  const current = await api.getTask(task.id)
  expect(current).toMatchObject({ context: { amount: 10_000 }, changed: { context: true, unread: true } })
  await expect(api.answer(task.id, true, undefined, task.revision)).rejects.toMatchObject(changed)
  expect(await api.answer(task.id, true, undefined, current.revision)).toMatchObject({ closed: { answer: true } })
})

test("a caller that sends no revision is refused until it has read the task itself", async () => {
  const { api, client, task } = await deployed(refund(100), refund(10_000))
  const { secret } = await api.createToken({ name: "bot", role: "operator" })
  const bot = client({ authorization: `Bearer ${secret}` })
  await api.getTask(task.id)
  await expect(bot.answer(task.id, true)).rejects.toMatchObject(changed)
  await bot.listTasks()
  await expect(bot.answer(task.id, true)).rejects.toMatchObject(changed)
  await bot.getTask(task.id)
  expect(await bot.answer(task.id, true)).toMatchObject({ closed: { answer: true } })
})

test("after a refusal, a list is enough if only the prompt has changed", async () => {
  const { api, task } = await deployed(refund(100, { prompt: "100?" }), refund(10_000, { prompt: "10000?" }))
  await expect(api.answer(task.id, true)).rejects.toMatchObject(changed)
  expect((await api.listTasks()).items).toMatchObject([{ prompt: "10000?" }])
  expect(await api.answer(task.id, true)).toMatchObject({ closed: { answer: true } })
})

test("an adoption shows both wordings of an answered question, and the audit log says that it was kept", async () => {
  const meanwhile = async ({ api, reaches }, task) => api.answer(task.id, true).then(() => reaches("run", "suspended"))
  const { api, reaches } = await deployed(refund(100), refund(10_000), { meanwhile })
  await api.signal("run", "go", null)
  await reaches("run", "quarantined")
  const { state, steps } = await api.previewAdoption("run")
  expect(steps[0].reworded).toMatchObject([{ was: { context: { amount: 100 } }, now: { context: { amount: 10_000 } } }])
  await api.adopt("run", { state, consent: [steps[0].id] })
  await reaches("run", "completed")
  expect(JSON.stringify(await api.listAudit())).toContain('"keptAnswers":["Approve"]')
})

test("a password in a reworded question stays masked, and the question can be answered", async () => {
  const version = (amount) => {
    const schema = { type: "string", format: "password" }
    const pin = HumanTask.action.call({ name: "Pin", kind: "json", prompt: "Pin?", schema })
    const confirm = (given) =>
      HumanTask.action.call({ name: "Ok", kind: "confirm", prompt: "Ok?", context: { amount, given } })
    const body = () => Node.bindPlanned(pin, (given) => Node.andThen(confirm(given), Pay.call({ amount })))
    const flow = Flow.make("Refund", { payload: {}, success: Schema.Int, error: Schema.Unknown, body })
    return {
      flows: Layer.merge(
        Interpreter.layer(flow),
        Pay.toLayer(() => Effect.succeed(amount))
      )
    }
  }
  const meanwhile = async ({ api, reaches }, task) =>
    api.answer(task.id, "hunter2-pin").then(() => reaches("run", "suspended"))
  const { api, reaches } = await deployed(version(100), version(10_000), { meanwhile })
  const task = await api.getTask((await api.listTasks()).items[0].id)
  expect(task.context.amount).toBe(10_000)
  expect(JSON.stringify(task)).not.toContain("hunter2")
  await api.answer(task.id, true, undefined, task.revision)
  await reaches("run", "completed")
})

test.each(["id", "run"])(
  "the command line, given the %s, prints the new wording in place of answering",
  async (way) => {
    const { command, task } = await deployed(refund(100), refund(10_000), { start: serveCommands })
    const input = way === "id" ? { first: task.id, second: "yes" } : { run: "run", first: "yes" }
    expect(await command(answerTask, input)).toMatchObject({ code: 1, stderr: expect.stringContaining("10000") })
    expect(await command(answerTask, input)).toMatchObject({ code: 0 })
  }
)

test("the testing kit refuses an answer until the new wording has been read", async () => {
  const { flow, flows } = refund(100)
  const engine = await open(flows)
  const run = await engine.start(flow, {})
  const old = await run.question()
  await engine.restart({ flows: refund(10_000).flows })
  await expect(run.answer(true)).rejects.toMatchObject({ code: changed.code })
  expect(await run.question()).toMatchObject({ context: { amount: 10_000 } })
  await expect(old.answer(true)).rejects.toMatchObject({ code: changed.code })
  await run.answer(true)
  await run.signal("go")
  expect(await run.result()).toBe(10_000)
})

const routed = (routing) => refund(100, routing)

test("an open question follows a deploy to other assignees, whose answer needs no second reading", async () => {
  const box = await deployed(routed({ assignees: ["sam@example.com"] }), routed({ assignees: ["fay@example.com"] }))
  const [sam, fay] = [await join(box, "sam", "operator"), await join(box, "fay", "approver")]
  await expect(sam.answer(box.task.id, true)).rejects.toMatchObject({ code: "not_assigned" })
  expect(await fay.answer(box.task.id, true)).toMatchObject({ closed: { answer: true } })
  await box.api.signal("run", "go", null)
  await box.reaches("run", "completed")
})

test("someone whom a deploy adds can answer before anybody else has opened the question", async () => {
  const box = await deployed(
    routed({ assignees: ["sam@example.com"] }),
    routed({ assignees: ["sam@example.com", "fay@example.com"] })
  )
  const fay = await join(box, "fay", "approver")
  expect(await fay.answer(box.task.id, true, undefined, box.task.revision)).toMatchObject({ closed: { answer: true } })
})

test("a deploy that excludes the starter reaches an open question, and leaves an operator's reassignment", async () => {
  const first = await serve(routed({}))
  const [sam, fay] = [await join(first, "sam", "operator"), await join(first, "fay", "approver")]
  await sam.startRun({ flow: "Refund", payload: {}, id: "run" })
  const { taskId } = (await first.reaches("run", "suspended")).waits[0]
  await first.api.reassign(taskId, [sam.email, fay.email])

  const { client } = await first.restart(routed({ assignees: ["fay@example.com"], excludeStarter: true }))
  await expect(client(sam.headers).answer(taskId, true)).rejects.toMatchObject({ code: "own_run" })
  expect(await client(fay.headers).answer(taskId, true)).toMatchObject({ closed: { answer: true } })
})
