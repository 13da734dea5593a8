import { expect, test } from "vitest"
import { fromProject } from "./untraced.ts"

const byNpm = "node_modules/signalbox"
const byPnpm = "node_modules/.pnpm/signalbox@0.1.0/node_modules/signalbox"

test.each([
  [byNpm, "/repo", [byNpm]],
  [byPnpm, "/repo", [byPnpm]],
  [byPnpm, "/", [`repo/${byPnpm}`, byPnpm]],
  [byPnpm, "/repo/apps/shop", [`../../${byPnpm}`, byPnpm]]
])("a package in %s, built from %s, is named by its real path alone", (installed, from, expected) => {
  expect(fromProject(`/repo/${installed}`, from)).toEqual(expected)
})
