import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { root } from "./support/run.js"

test("the lockfile names no registry, so it installs from whichever one is configured", () => {
  expect(readFileSync(join(root, "package-lock.json"), "utf8").match(/"resolved": .*/g)).toBeNull()
})
