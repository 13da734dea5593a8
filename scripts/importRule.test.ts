import { spawnSync } from "node:child_process"
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { afterAll, beforeAll, expect, test } from "vitest"
import { root } from "./support/run.js"

const forbidden = [
  ["lib/plan", "../flow/Graph.ts"],
  ["lib/flow/Action", "../../engine/index.ts"],
  ["lib/flow", "../store/entries.ts"],
  ["lib/flow", "node:crypto"],
  ["lib/flow", "signalbox/engine"],
  ["lib/store", "../engine/commands/RunCommands.ts"],
  ["lib/engine", "../operator/runs.ts"],
  ["lib/engine", "@prisma/client"],
  ["lib/engine/commands", "../services/wakeUnserved.ts"],
  ["lib/engine/services", "../commands/resume.ts"],
  ["lib/engine/analysis/retry", "../../commands/retry.ts"],
  ["lib/engine/workspace", "../analysis/planPreview.ts"],
  ["lib/engine/runtime/step", "../../analysis/planPreview.ts"],
  ["lib/engine/runtime", "../workspace/WorkspaceHome.ts"],
  ["lib/engine/runtime", "../../operator/paging.ts"],
  ["lib/engine/cluster", "../runtime/Drive.ts"],
  ["lib/engine/values", "../cluster/Cluster.ts"],
  ["lib/auth", "../api/server.ts"],
  ["lib/operator", "@/lib/api/server.ts"],
  ["lib/api", "../host/host.ts"],
  ["lib/api/definition", "../../engine/commands/RunCommands.ts"],
  ["lib/host", "../cli/main.ts"],
  ["lib/cli", "../../components/ui/Button.tsx"],
  ["components/runs", "../../lib/store/history.ts"],
  ["app/runs", "@/lib/api/server.ts"],
  ["app/runs", "../../lib/host/mount.ts"],
  ["app/api", "../../lib/host/host.ts"]
] as const

const allowed = [
  ["lib/flow", "../plan/index.ts"],
  ["lib/engine", "../store/entries.ts"],
  ["lib/engine/runtime", "../../store/commands/state.ts"],
  ["lib/engine/commands", "../analysis/planPreview.ts"],
  ["lib/store/database", "libsql"],
  ["lib/cli", "../host/settings.ts"],
  ["components/runs", "../../lib/api/client.ts"],
  ["components/runs", "@/lib/api/definition/runs.ts"],
  ["components/tasks", "../../lib/flow/HumanTask.ts"],
  ["app/api", "../../lib/host/mount.ts"]
] as const

const fileFor = (directory: string, specifier: string) => `${directory}/${specifier.replace(/\W/g, "_")}.ts`

let project: string
let flagged: Array<string>
let inCircles: Array<string>

beforeAll(() => {
  project = mkdtempSync(join(tmpdir(), "signalbox-"))
  copyFileSync(join(root, ".oxlintrc.json"), join(project, ".oxlintrc.json"))
  for (const [directory, specifier] of [...forbidden, ...allowed]) {
    const file = join(project, fileFor(directory, specifier))
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, `import { value } from "${specifier}"\nexport const copy = value\n`)
  }
  writeFileSync(join(project, "lib/engine/A.ts"), `import type { B } from "./B.ts"\nexport type A = Array<B>\n`)
  writeFileSync(join(project, "lib/engine/B.ts"), `import type { A } from "./A.ts"\nexport type B = Set<A>\n`)
  const { stdout } = spawnSync(join(root, "node_modules/.bin/oxlint"), ["--format", "json"], { cwd: project })
  const { diagnostics }: { diagnostics: Array<{ code: string; filename: string }> } = JSON.parse(String(stdout))
  const filesWith = (rule) => diagnostics.filter(({ code }) => code.includes(rule)).map(({ filename }) => filename)
  flagged = filesWith("no-restricted-imports")
  inCircles = filesWith("no-cycle")
})

afterAll(() => rmSync(project, { recursive: true }))

test.each(forbidden)("%s may not import %s", (directory, specifier) => {
  expect(flagged).toContain(fileFor(directory, specifier))
})

test.each(allowed)("%s may import %s", (directory, specifier) => {
  expect(flagged).not.toContain(fileFor(directory, specifier))
})

test("the engine may have no import circle, not even of types", () => {
  expect(inCircles.toSorted()).toEqual(["lib/engine/A.ts", "lib/engine/B.ts"])
})
