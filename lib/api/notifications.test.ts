import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { expect, test } from "vitest"
import { Questions } from "../engine/commands/Questions.ts"
import { mailTo, webhookTo } from "../notify/test-support/office.ts"
import { httpReceiver, smtpReceiver } from "../notify/test-support/receivers.ts"
import { ask, join, listen } from "./test-support/people.ts"
import { asAdmin, serve } from "./test-support/serve.ts"

test("mail goes to those who may answer, follows a reassignment, and else reaches the operators", async () => {
  const smtp = await smtpReceiver()
  const box = await serve({ env: mailTo(smtp.url) })
  await box.api.createGroup("finance")
  const olga = await join(box, "olga", "operator", ["finance"])
  await box.api.invite({ email: "ann@example.com", role: "approver", groups: ["finance"] })
  await box.api.invite({ email: "vic@example.com", role: "viewer", groups: ["finance"] })
  await box.api.invite({ email: "bob@example.com", role: "approver" })

  const task = await ask(box, { assignees: ["Finance", "typo@example.com"], excludeStarter: true }, olga)
  await smtp.atLeast(1)
  await olga.reassign(task.id, ["bob@example.com"])
  await smtp.atLeast(2)
  await Effect.runPromise(
    Context.get(box.services, Questions).answer(Number(task.id), "perhaps", { actor: "a program" })
  )
  await smtp.atLeast(3)
  await ask(box, { assignees: ["typo@example.com"] })
  const mails = await smtp.atLeast(4)
  expect(mails.map(({ to }) => to.join())).toEqual(["ann", "bob", "bob", "ops"].map((name) => `${name}@example.com`))
})

test("an operator sees which channels are on and what failed, live, and can try it again", async () => {
  const hook = await httpReceiver()
  const box = await serve({ env: webhookTo(hook.url) })
  const next = await listen(box, asAdmin)
  const reach = async (...states) => {
    for (;;) {
      const { items } = await box.api.listDeliveries()
      if (items.map(({ state }) => state).join() === states.join()) return items
      await next()
    }
  }
  const accept = hook.respond
  hook.respond = (response) => response.writeHead(410).end()
  const task = await ask(box)
  await reach("failed")
  hook.respond = accept
  await ask(box)
  const [failed] = await reach("failed", "delivered")
  expect(failed).toMatchObject({ taskId: task.id, runId: task.runId, problem: expect.stringContaining("410") })
  expect((await box.api.listChannels()).items.filter(({ on }) => on)).toMatchObject([
    { name: "webhook", counts: { failed: 1 } }
  ])

  await box.api.retryDelivery(failed.id, "mended")
  await reach("delivered", "delivered")
  expect((await box.api.listAudit({ action: "retry_delivery" })).items).toMatchObject([{ reason: "mended" }])
  await expect(box.api.retryDelivery(failed.id)).rejects.toMatchObject({ status: 409 })
})
