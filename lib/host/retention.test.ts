import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { expect, test } from "vitest"
import { refusal, serve, asAdmin } from "../api/test-support/serve.ts"
import { keepPruning } from "../engine/services/retention/Retention.ts"

test("a pruned run leaves the lists and the search, its audit rows stay, and a new run with its id has none of them", async () => {
  const { api, run, reaches, send, database, services } = await serve()
  await run("Echo", { value: "needle" }, "completed", { id: "kept" })
  await run("Wait", {}, "suspended", { id: "again" })
  await api.interrupt("again", "a reason of the past")
  await reaches("again", "cancelled")
  const search = async (q) => (await api.listRuns({ q })).items.map(({ id }) => id)
  await expect.poll(() => search("again")).toEqual(["again"])
  await database.run.update({ where: { id: "again" }, data: { updatedAt: 1, finishedAt: 1 } })

  const pruned = await new Promise((resolve) => {
    const fiber = Effect.runForkWith(services)(
      keepPruning(3_600_000, (runs) =>
        setImmediate(() => resolve(Effect.runPromise(Effect.as(Fiber.interrupt(fiber), runs))))
      ).pipe(Effect.andThen(Effect.never), Effect.scoped)
    )
  })
  expect(pruned).toBe(1)
  expect(await refusal(send("/api/v1/runs/again", { headers: asAdmin }))).toMatchObject({ status: 404 })
  expect([await search("again"), await search("needle")]).toEqual([[], ["kept"]])
  expect(JSON.stringify(await api.listAudit())).toContain("a reason of the past")

  const repeated = api.startRun({ flow: "Echo", payload: { value: 1 }, id: "again" })
  await expect(repeated).rejects.toMatchObject({ status: 409, code: "run_pruned" })
  await api.freeId("again")
  await run("Echo", { value: 1 }, "completed", { id: "again" })
  await expect.poll(() => search("again")).toEqual(["again"])
  const history = await send("/api/v1/runs/again/history", { headers: asAdmin })
  expect([history.status, (await history.text()).includes("a reason of the past")]).toEqual([200, false])
})
