import { expect, test } from "vitest"
import { scratch } from "../../store/database/test-support/databases.ts"
import { runChaos } from "./test-support/chaos.ts"
import { violations } from "./test-support/check.ts"

test("a kill, a freeze and a crash of PostgreSQL lose nothing and double nothing", { timeout: 400_000 }, async () => {
  const { evidence, takeovers } = await runChaos({ orders: 20, storms: 1, directory: scratch() })
  expect(violations(evidence)).toEqual([])
  expect(takeovers).toHaveLength(2)
  expect(new Set(evidence.lines.map(({ pid }) => pid)).size).toBeGreaterThanOrEqual(3)
})
