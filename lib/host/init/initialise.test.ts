import { execFileSync } from "node:child_process"
import { existsSync } from "node:fs"
import { expect, test } from "vitest"
import { makeDataDirectory } from "../../store/dataDirectory.ts"
import { makeProject, utf16 } from "../test-support/project.ts"
import { initialise } from "./initialise.ts"

const init = ({ directory }: { directory: string }) => {
  const lines: Array<string> = []
  initialise(directory, (line) => lines.push(line))
  return lines.join("\n")
}

test("an empty project gets a flow and a test for Node's runner, and a second init changes nothing", () => {
  const project = makeProject()
  expect(init(project)).toMatch(/Wrote flows.ts\nWrote flows.test.ts\n[^]*npx signalbox test\n.*npx signalbox dev$/)
  expect(String(project.read("flows.test.ts"))).toContain('import { test } from "node:test"')

  project.save({ "flows.test.ts": "mine" })
  expect(init(project)).toMatch(/^Left flows.ts .*\nLeft flows.test.ts .*\nLeft .gitignore .*\n\nNext: .*$/)
  expect([project.read("flows.test.ts"), project.read(".gitignore")].map(String)).toEqual(["mine", ".signalbox/\n"])
})

test("after an edit of the flow, a second init still finds its test", () => {
  const project = makeProject()
  init(project)
  project.save({ "flows.ts": "edited" })
  expect(init(project)).toMatch(/^Left flows.ts .*\nLeft flows.test.ts [^]*npx signalbox test\n/)
})

test("a project with Vitest gets a test for that", () => {
  const project = makeProject({ "node_modules/vitest/package.json": "{}" })
  expect(init(project)).toContain("npx vitest run flows.test.ts")
  expect(String(project.read("flows.test.ts"))).toContain('import { test } from "vitest"')
})

test("someone's own flows file is left, and gets no test that would fail on it", () => {
  const project = makeProject({ "flows.ts": "mine" })
  expect(init(project)).toContain("Wrote no flows.test.ts")
  expect([String(project.read("flows.ts")), existsSync(project.path("flows.test.ts"))]).toEqual(["mine", false])
})

const latin1 = (text: string) => Buffer.from(text, "latin1")

test.each([
  ["no last newline", "dist", "dist\n.signalbox/\n"],
  ["CRLF", "dist\r\nout", "dist\r\nout\r\n.signalbox/\r\n"],
  ["a byte order mark", "\uFEFFdist\n", "\uFEFFdist\n.signalbox/\n"],
  ["the line behind a byte order mark", "\uFEFF/.signalbox\r\n", "\uFEFF/.signalbox\r\n"],
  ["the line in a comment", "# .signalbox/\n", "# .signalbox/\n.signalbox/\n"],
  ["Latin-1", latin1("café\n"), latin1("café\n.signalbox/\n")],
  ["UTF-16", utf16("dist\r\n"), utf16("dist\r\n.signalbox/\r\n")],
  ["big-endian UTF-16", utf16("dist").swap16(), utf16("dist\n.signalbox/\n").swap16()]
])("a .gitignore with %s keeps its bytes and has the line once, and git ignores the database", (_, before, after) => {
  const project = makeProject({ ".gitignore": before })
  init(project)
  init(project)
  expect(project.read(".gitignore")).toEqual(Buffer.from(after))

  makeDataDirectory(`${project.directory}/.signalbox`)
  project.save({ ".signalbox/signalbox.db": "" })
  const git = (...args: Array<string>) => execFileSync("git", args, { cwd: project.directory, encoding: "utf8" })
  git("init", "--quiet")
  expect(git("ls-files", "--others", "--exclude-standard")).toBe(".gitignore\nflows.test.ts\nflows.ts\n")
})
