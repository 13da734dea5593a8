import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest"
import { makeSandbox, root, samplesOf } from "./test-support/samples.ts"

vi.mock("node:test", async () => {
  const { after, test } = await import("./test-support/nodeTest.ts")
  return { after, test }
})

const pages = [
  ...readdirSync(root),
  ...readdirSync(join(root, "docs"), { recursive: true, encoding: "utf8" }).map((path) => join("docs", path))
].filter((path) => path.endsWith(".md"))

describe("the samples", () => {
  const samples = pages.flatMap((page) => samplesOf(page, readFileSync(join(root, page), "utf8")))
  let sandbox: ReturnType<typeof makeSandbox>
  beforeAll(() => void (sandbox = makeSandbox(samples)))
  afterAll(() => sandbox.close())

  describe.each(samples.map((sample) => [sample.file, sample] as const))("in %s", (_, sample) => {
    it("compile", () => expect(sandbox.typeErrors(sample)).toEqual([]))
    if (sample.runs) it("give the results that they state", () => expect(sandbox.run(sample)).resolves.toBeUndefined())
  })
})

describe("the sample checker", () => {
  const block = (code: string, mark = "") => `Some prose.\n\n\`\`\`ts ${mark}\n${code}\n\`\`\`\n\n`
  const check = (...blocks: Array<string>) => {
    const samples = samplesOf("page.md", blocks.join(""))
    const sandbox = makeSandbox(samples)
    onTestFinished(sandbox.close)
    return { samples, errors: () => samples.flatMap(sandbox.typeErrors), run: () => sandbox.run(samples[0]!) }
  }

  it("reports a wrong use of the library at its line in the page", () => {
    const page = check(block('import { Stall } from "signalbox"'), block('Stall.policy({ rounds: "two" })'))
    expect(page.errors()).toEqual(["page.md:10: Type 'string' is not assignable to type 'number'."])
  })

  it("checks strictly, in a no-run block too, and leaves a fragment alone", () => {
    const page = check(block("export const same = (x) => x", "no-run"), block("not a program", "fragment"))
    expect(page.samples).toMatchObject([{ runs: false }])
    expect(page.errors()).toEqual(["page.md:4: Parameter 'x' implicitly has an 'any' type."])
  })

  it("fails a sample that states a wrong result", async () => {
    const page = check(block('import assert from "node:assert/strict"'), block('assert.equal(1 + 1, 3, "not three")'))
    await expect(page.run()).rejects.toThrow("not three")
  })

  it("runs the tests of a page whose blocks are files", async () => {
    const test = `import assert from "node:assert/strict"
      import { test } from "node:test"
      import { two } from "./two.js"
      test("adds", async () => assert.equal(two, 3, "not three"))`
    await expect(check(block(test, "two.test.ts"), block("export const two = 2", "two.ts")).run()).rejects.toThrow(
      "not three"
    )
  })

  it("fails a page that states no result", async () => {
    await expect(check(block("export const two = 1 + 1")).run()).rejects.toThrow("asserts nothing")
  })

  it("refuses a mark that it does not know", () => {
    expect(() => samplesOf("page.md", block("1", "norun"))).toThrow("page.md:3")
  })
})
