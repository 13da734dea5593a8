import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import * as FileSet from "./FileSet.ts"

it.each(["", "/etc/passwd", "../a", "a/../b", "./a", "a//b", "C:/a", "a\\b", "a\u0000"])(
  "refuses the pattern %j",
  (bad) => {
    expect(Schema.is(FileSet.Pattern)(bad)).toBe(false)
  }
)

it.each([
  ["src/*.ts", "src/a.ts", true],
  ["src/*.ts", "src/a/b.ts", false],
  ["src/**/*.ts", "src/a.ts", true],
  ["src/**/*.ts", "src/a/b/c.ts", true],
  ["src/**", "src/.hidden/a", true],
  ["src/**", "srcs/a", false],
  ["**", "../a", false],
  ["a.ts", "a.ts", true],
  ["*.ts", "axts", false],
  ["app/(shop)/[id]/*.tsx", "app/(shop)/[id]/page.tsx", true],
  ["app/[id]/*", "app/i/page.tsx", false],
  ["{a,b}/*", "a/x", false],
  ["{a,b}/*", "{a,b}/x", true],
  ["!a*", "b", false],
  ["c++/$x?/*", "c++/$x?/y", true]
])("says whether %s matches %s: %s", (pattern, path, matches) => {
  expect(FileSet.matchesPattern(pattern, path)).toBe(matches)
})

const sources = FileSet.Glob.make({ include: ["src/**"], exclude: ["**/*.test.ts"] })

it("subtracts a glob's exclusions", () => {
  expect(["src/a.ts", "src/a.test.ts", "a.ts"].filter((path) => FileSet.matchesGlob(sources, path))).toEqual([
    "src/a.ts"
  ])
})

it("matches and lists every kind of entry in a filegroup", () => {
  const group = FileSet.makeFilegroup("site", ["README.md", sources, FileSet.TreeArtifact.make({ path: "dist" })])
  const inside = ["README.md", "src/a.ts", "dist/a/b"]
  expect([...inside, "distant", "src/a.test.ts"].filter((path) => FileSet.matchesEntry(group, path))).toEqual(inside)
  expect(FileSet.patternsOf(group)).toEqual(["README.md", "src/**", "dist/**"])
  expect(() => FileSet.makeFilegroup("bad", ["../a"])).toThrow(/relative to the workspace/)
})
