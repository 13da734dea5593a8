import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { root } from "./support/run.js"

test.each(["package-lock.json", "bench/peers/package-lock.json"])(
  "%s names no registry, so it installs from whichever one is configured",
  (lockfile) => expect(readFileSync(join(root, lockfile), "utf8").match(/"resolved": .*/g)).toBeNull()
)
