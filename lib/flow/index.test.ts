import { spawnSync } from "node:child_process"
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { describe, expect, it, onTestFinished } from "vitest"
import * as library from "./index.ts"

const referencePath = "../shared/spec/reference.md"

/** The names that the reference gives each namespace, in a heading or in the table that opens its section. */
const promisedNames = () =>
  readFileSync(referencePath, "utf8")
    .split(/^## /m)
    .flatMap((section) => {
      const [namespace] = section.split("\n")
      if (!section.includes(`### \`${namespace}.`)) return []
      const rows = section.split("\n### ")[0].matchAll(/^\| `(\w+)`/gm)
      const headings = section.matchAll(new RegExp(`^### \`${namespace}\\.(\\w+)\``, "gm"))
      return [...rows, ...headings].map(([, name]) => `${namespace}.${name}`)
    })

/** Types leave no trace at run time, so the compiler is asked. Gives its complaints. */
const compileAliases = (names) => {
  const folder = mkdtempSync(join(tmpdir(), "signalbox-names-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const file = join(folder, "names.mts")
  const entry = `import * as library from ${JSON.stringify(join(import.meta.dirname, "index.ts"))}`
  writeFileSync(file, [entry, ...names.map((name, n) => `import alias${n} = library.${name}`)].join("\n"))
  const flags = ["--ignoreConfig", "--noEmit", "--skipLibCheck", "--allowImportingTsExtensions", "--types", "node"]
  const { stdout } = spawnSync("npx", ["tsc", ...flags, file], { encoding: "utf8" })
  // TS1379 says that the name exists, as a type alone.
  return stdout.split("\n").filter((line) => line !== "" && !line.includes("TS1379"))
}

describe("the root entry", () => {
  it("exports the seventeen namespaces", () => {
    expect(Object.keys(library).toSorted().join(" ")).toBe(
      "Action Deadline DurableClock DurableDeferred DurableQueue Fault Flow FlowRuntime Graph HumanTask Interpreter " +
        "Poll RetryPolicy Sleep Stall StepIdentity WaitFor"
    )
  })

  it.skipIf(!existsSync(referencePath))("exports every value and type that the reference names", () => {
    const promised = promisedNames()
    expect(new Set(promised.map((name) => name.split(".")[0])).size).toBe(17)
    expect(compileAliases([...promised, "Flow.absent"])).toEqual([expect.stringContaining("'absent'")])
  })

  it("keeps the service keys that programs and stored runs know", () => {
    const { Action, Flow, FlowRuntime, StepIdentity } = library
    const owners = {
      "Action/": { ...Action, CachePolicy: Action.CachePolicyAnnotation },
      "Flow/": Flow,
      "FlowRuntime/": FlowRuntime,
      "": FlowRuntime
    }
    const keys = [
      ["Action/", "CachePolicy", "Implementations", "DispatchSite", "DispatchReport"],
      ["Flow/", "Capabilities", "EffectsDeclaration", "CurrentExecutionIds"],
      ["FlowRuntime/", "FlowInstance"],
      ["", "FlowRuntime"]
    ]
    for (const [owner, ...names] of keys) {
      for (const name of names) expect(owners[owner][name].key).toBe(`@smthrs/flow/${owner}${name}`)
    }
    expect(Flow.EffectEnvelope.key).toBe("@smthrs/plan/Effects/Envelope")
    expect(Flow.Placement.key).toBe("@smthrs/plan/Placement")
    expect(StepIdentity.DispatchSite).toBe(Action.DispatchSite)
  })
})
