import { describe, expect, test } from "vitest"
import { holdMillis, takeDue } from "../store/outbox/holds.ts"
import { record } from "../store/outbox/sending.ts"
import { epoch, operator } from "../engine/test-support/world.ts"
import { layerFlows, openOffice, webhookTo } from "./test-support/office.ts"
import { httpReceiver } from "./test-support/receivers.ts"

describe("among several processes", () => {
  test("a worker's notice waits for a console, which takes it over from a sender that died", async () => {
    const receiver = await httpReceiver()
    const office = await openOffice(webhookTo(receiver.url))
    const { world } = office
    await office.engine.stop()
    const worker = await world.start(layerFlows)
    await worker.run(worker.control.start({ flow: "charge", id: "run", payload: { card: "4242" } }, operator))
    await worker.rests("run")
    const [held] = await takeDue(world.client, "webhook", 8, epoch)
    expect(held).toMatchObject({ kind: "run.failed", state: "waiting" })

    await office.restart()
    await office.fail("later")
    await office.reach("waiting", "delivered")
    await office.restart(holdMillis)
    await office.reach("delivered", "delivered")
    expect(receiver.items.map(({ headers }) => headers["webhook-id"]).at(-1)).toBe(held.messageId)

    await record(world.client, held, { state: "retrying", dueAt: epoch })
    expect(await office.rows()).toMatchObject([{ state: "delivered" }, { state: "delivered" }])
  })
})
