import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"

const statusColumn = /\b(status|owner|epoch)\b/

/** The text up to the parenthesis that closes the one just before it. */
const argumentsIn = (text: string) => {
  let depth = 1
  const end = text.split("").findIndex((character) => (depth += { "(": 1, ")": -1 }[character] ?? 0) === 0)
  return text.slice(0, end)
}

/** The writes to `Run` that set its status, owner or epoch. One that does not spell out what it sets counts too. */
const statusWritesIn = (source: string): Array<string> => {
  const inserts = source.matchAll(/INTO\s+"?Run\b|\.run\s*\.(create|upsert)\w*\(/g)
  const rawUpdates = [...source.matchAll(/UPDATE\s+"?Run\b([^]*?)(?:\bWHERE\b|`)/g)].filter(
    ([, sets]) => statusColumn.test(sets) || sets.includes("${")
  )
  const builtUpdates = [...source.matchAll(/\.run\s*\.update\w*\(/g)].filter(({ 0: call, index }) => {
    const data = /\bdata: \{([^]*)/.exec(argumentsIn(source.slice(index + call.length)))?.[1]
    return data === undefined || statusColumn.test(data) || data.replaceAll(/\([^]*\)/g, "").includes("...")
  })
  return [...inserts, ...rawUpdates, ...builtUpdates].map(([text]) => text)
}

test("no source outside lib/store/status writes a run's status, owner or epoch", () => {
  const lib = join(import.meta.dirname, "../..")
  const found = readdirSync(lib, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts") && !/\.test\.ts$|test-support|generated|^store.status/.test(file))
    .flatMap((file) => statusWritesIn(readFileSync(join(lib, file), "utf8")).map((write) => `${file}: ${write}`))
  expect(found).toEqual([])
})

test.each([
  ['`UPDATE "Run" SET "wakes" = 1,\n "status" = \'pending\' WHERE "no" = 1`', 1],
  ["`UPDATE Run SET epoch = 2`", 1],
  ['`UPDATE "Run" SET ${columns} WHERE "no" = 1`', 1],
  ['`INSERT INTO "Run" ("id") VALUES (1)`', 1],
  ["tx.run.create({ data })", 1],
  ["tx.run.updateMany({ where: { no: first(runs) }, data: { owner: null } })", 1],
  ["tx.run.update({ where, data })", 1],
  ["tx.run.update({ where, data: { ...changes } })", 1],
  ['`UPDATE "Run" SET "crashes" = 0 WHERE "status" = \'pending\'`', 0],
  ['tx.run.updateMany({ where: { status: "failed" }, data: { key: null } }); const { owner } = run', 0]
])("%s has %i such writes", (source, count) => {
  expect(statusWritesIn(source)).toHaveLength(count)
})
