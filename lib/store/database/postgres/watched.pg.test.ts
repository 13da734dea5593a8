import pg from "pg"
import { expect, inject, it, onTestFinished } from "vitest"
import { startRelay } from "../test-support/relay.ts"
import { addressOf } from "./address.ts"
import { isOutage } from "./errors.ts"
import { watched } from "./watched.ts"

const openPool = async () => {
  const relay = await startRelay(inject("postgres"))
  onTestFinished(relay.close)
  const pool = new pg.Pool(watched({ ...addressOf(relay.url).config, max: 1 }, 100))
  pool.on("error", () => undefined)
  const backend = async () => (await pool.query("SELECT pg_backend_pid() AS pid")).rows[0].pid
  return { relay, pool, backend, first: await backend() }
}

it("a connection that has gone silent fails its statement as an outage, and is replaced", async () => {
  const { relay, pool, backend, first } = await openPool()
  const held = await pool.connect()
  relay.silence()
  await expect(held.query("SELECT 1")).rejects.toSatisfy(isOutage)
  held.release()
  expect(await backend()).not.toBe(first)
  relay.silence()
  await pool.end()
})

it("a statement that only takes long is waited for", async () => {
  const { pool, backend, first } = await openPool()
  await pool.query("SELECT pg_sleep(0.5)")
  expect(await backend()).toBe(first)
  await pool.end()
})

it("a connection that takes no writes is not used again", async () => {
  const { pool } = await openPool()
  const write = "CREATE TEMPORARY TABLE written ()"
  const held = await pool.connect()
  await held.query("SET default_transaction_read_only = on")
  await expect(held.query(write)).rejects.toMatchObject({ code: "25006" })
  await held.query("ROLLBACK").catch(() => undefined)
  held.release()
  expect((await pool.query(write)).command).toBe("CREATE")
  await pool.end()
})
