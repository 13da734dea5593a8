import * as Effect from "effect/Effect"
import * as fs from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { scratch } from "../../store/database/test-support/databases.ts"
import { makeFileSnapshots } from "./fileSnapshots.ts"
import { listing } from "./test-support/steps.ts"
import { everything } from "./tree.ts"
import { mayOverlap } from "./writeSets.ts"

const run = Effect.runPromise

const setUp = () => {
  const [directory, outside, root] = [scratch(), scratch(), scratch()]
  const at = (path: string) => join(directory, path)
  fs.mkdirSync(at("src/empty"), { recursive: true })
  fs.writeFileSync(at("src/a.txt"), "a")
  fs.writeFileSync(at("run.sh"), "#!/bin/sh")
  fs.chmodSync(at("run.sh"), 0o751)
  fs.chmodSync(at("src/empty"), 0o500)
  fs.symlinkSync(outside, at("out"))
  fs.writeFileSync(join(outside, "a.txt"), "not ours")
  const objects = () =>
    fs.readdirSync(root).flatMap((folder) => fs.readdirSync(join(root, folder)).map((name) => join(root, folder, name)))
  return { directory, outside, at, objects, snapshots: makeFileSnapshots(() => Promise.resolve(root)) }
}

describe("the default snapshots", () => {
  it("bring back files, modes, links and empty directories, and never write through a link", async () => {
    const { directory, outside, at, snapshots } = setUp()
    const before = listing(directory)
    const image = await run(snapshots.snapshot(directory))
    fs.rmSync(at("src"), { recursive: true })
    fs.symlinkSync(outside, at("src"))
    fs.unlinkSync(at("out"))
    fs.mkdirSync(at("out/new"), { recursive: true })
    fs.chmodSync(at("run.sh"), 0o600)
    expect(await run(snapshots.diff(directory, image))).toEqual([
      "out",
      "out/",
      "out/new/",
      "run.sh",
      "src",
      "src/",
      "src/a.txt",
      "src/empty/"
    ])

    await run(snapshots.restore(directory, image, everything))
    expect(listing(directory)).toEqual(before)
    expect(["run.sh", "src/empty"].map((path) => fs.statSync(at(path)).mode & 0o777)).toEqual([0o751, 0o500])
    expect(listing(outside)).toEqual({ "a.txt": "not ours" })
    expect(await run(snapshots.snapshot(directory))).toBe(image)
  })

  it("do not write into a file outside that has been hard-linked in", async () => {
    const { directory, outside, at, snapshots } = setUp()
    const image = await run(snapshots.snapshot(directory))
    fs.unlinkSync(at("src/a.txt"))
    fs.linkSync(join(outside, "a.txt"), at("src/a.txt"))
    await run(snapshots.restore(directory, image, everything))
    expect([listing(directory)["src/a.txt"], listing(outside)["a.txt"]]).toEqual(["a", "not ours"])
  })

  it("touch nothing when a file of the image is damaged", async () => {
    const { directory, at, objects, snapshots } = setUp()
    const image = await run(snapshots.snapshot(directory))
    fs.writeFileSync(
      objects().find((path) => fs.readFileSync(path, "utf8") === "a")!,
      "b"
    )
    fs.writeFileSync(at("src/a.txt"), "changed")
    fs.writeFileSync(at("new.txt"), "new")
    const before = listing(directory)
    expect((await run(Effect.flip(snapshots.restore(directory, image, everything)))).message).toMatch(/digest/)
    expect(listing(directory)).toEqual(before)
  })

  it("store equal content once, and prune what no kept image names", async () => {
    const { directory, at, objects, snapshots } = setUp()
    await run(snapshots.snapshot(directory))
    fs.writeFileSync(at("run.sh"), "a")
    const second = await run(snapshots.snapshot(directory))
    expect(objects()).toHaveLength(4)
    await run(snapshots.prune(directory, new Set([second])))
    expect(objects()).toHaveLength(2)
  })
})

describe("write sets", () => {
  it.each([
    ["a.txt", "b.txt", false],
    ["dist/**", "docs/**", false],
    ["**/*.js", "**/*.css", false],
    ["out/a-*", "out/b-*", false],
    ["dist/**", "dist/a.js", true],
    ["*.txt", "a.*", true],
    ["dist", "dist/a.js", true],
    ["A.txt", "a.txt", true]
  ])("%s and %s may overlap: %s", (a, b, expected) => {
    expect([mayOverlap([a], [b]), mayOverlap([b], [a])]).toEqual([expected, expected])
  })
})
