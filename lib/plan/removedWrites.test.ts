import { expect, it } from "vitest"
import { describeRemovedWrite } from "./removedWrites.ts"

const tree = (path) => ({ _tag: "TreeArtifact", path })
const glob = (include, exclude) => ({ _tag: "Glob", include: [include], exclude: [exclude] })

it.each([
  ["a.txt", "a.txt", "a.txt"],
  ["Out/A.txt", "out/a.txt", "out/a.txt"],
  ["caf\u00e9", "cafe\u0301", "caf\u00e9"],
  ["dist/**", "dist/old.js", "dist/old.js"],
  ["dist/app.js", "**/*.js", "dist/app.js"],
  ["dist/app*", "**/*.map", "dist/appx.map"],
  ["dist/**", "dist/**", "dist/x"],
  ["**/a/*", "b/**/c", "b/a/c"],
  ["tmp/kept", "tmp", "tmp/kept"],
  [tree("dist"), "dist", "dist"],
  [tree("dist"), "dist/a/b", "dist/a/b"],
  [tree("out/site"), "out", "out/site"],
  [glob("dist/**", "**/*.map"), "dist/*.js", "dist/x.js"],
  [{ _tag: "Filegroup", name: "all", entries: ["a", tree("b")] }, "b/c", "b/c"]
])("refuses to write %j and remove %j", (written, removed, path) => {
  expect(describeRemovedWrite([written], [removed])).toContain(`but "${path}" is written`)
})

it.each([
  ["a.txt", "a.txt.bak"],
  ["dist/*.js", "dist/*.map"],
  ["dist/*", "dist/old/a"],
  ["**/*.js", "notes.txt"],
  ["dist/**", "distant"],
  [tree("dist"), "dist2/**"],
  [glob("dist/**", "dist/old.js"), "dist/old.js"],
  [glob("dist/**", "**/*.map"), "dist/**/*.map"]
])("allows writing %j and removing %j", (written, removed) => {
  expect(describeRemovedWrite([written], [removed])).toBeUndefined()
})
