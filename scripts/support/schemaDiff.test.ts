import { expect, test } from "vitest"
import { readMigrations } from "../../lib/store/database/migrations.ts"
import { missingSql, readSchema } from "./schemaDiff.ts"

test("the migrations build exactly the schema (if not, run `npm run migration`)", async () => {
  expect(await missingSql(readMigrations(), readSchema())).toBeUndefined()
})

test("a model that no migration creates is noticed", async () => {
  const extra = { path: "extra.prisma", content: "model Extra {\n  id Int @id\n}\n" }
  expect(await missingSql(readMigrations(), [...readSchema(), extra])).toContain('CREATE TABLE "Extra"')
})
