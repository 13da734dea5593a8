import { expect, it } from "vitest"
import { makeWorld } from "../../engine/test-support/world.ts"
import { maskEarlierSecrets } from "./upgrade.ts"

it("an upgrade that is cut off goes on where it was", async () => {
  const { client } = await makeWorld()
  const row = { at: 0, actor: "ada", action: "answer", detail: JSON.stringify({ task: 1, answer: "hunter2" }) }
  await client.audit.createMany({ data: Array.from({ length: 300 }, () => row) })

  let seen = 0
  const dying = (after: number) => {
    const findUnique = (query) => (++seen > after ? Promise.reject(new Error("Killed")) : client.wait.findUnique(query))
    const wait = { findMany: (query) => client.wait.findMany(query), findUnique }
    return new Proxy(client, { get: (real, name) => (name === "wait" ? wait : real[name]) })
  }
  await expect(maskEarlierSecrets(dying(250))).rejects.toThrow("Killed")
  seen = 0
  await maskEarlierSecrets(dying(Infinity))
  expect(seen).toBe(100)
  expect(await client.audit.count({ where: { detail: { contains: "withheld" } } })).toBe(300)
  expect(await client.setting.count({ where: { name: { startsWith: "secrets_masked" } } })).toBe(1)
})
