import * as Schema from "effect/Schema"
import fc from "fast-check"
import { minifySync } from "vite"
import { compileFunction } from "node:vm"
import { expect, test } from "vitest"
import { Node } from "../../../plan/index.ts"
import { Flow, Graph } from "../../index.ts"
import { step } from "../test-support/declarations.ts"
import { searchForMisuses } from "./search.ts"

const tests = [
  (x) => `${x} ? 1 : 2`,
  (x) => `!${x}`,
  (x) => `${x} && 1`,
  (x) => `${x} || 1`,
  (x) => `${x} ?? 1`,
  (x) => `${x} === "yes"`,
  (x) => `null != ${x}`,
  (x) => `typeof ${x}`,
  (x) => `Boolean(${x})`,
  (x) => `Array.isArray(${x})`,
  (x) => `Object.is(${x}, 1)`,
  (x) => `["yes", "no"].includes(${x})`,
  (x) => `isYes(${x})`,
  (x) => `(({ a = 1 }) => a)({ a: ${x} })`,
  (x) => `(() => { if (${x}) return 1; return 2 })()`,
  (x) => `(() => { switch (${x}) { case 1: return 1; default: return 2 } })()`
]

/**
 * Writes a body from a stream of choices. It has three names in all, so they often hide each other, and it knows which
 * holds a placeholder. Real values are tested freely. With `hasFault`, one placeholder is tested too.
 */
const writeBody = (choices, hasFault) => {
  let [at, isFaultDue] = [0, hasFault]
  const pick = (options) => options[choices[at++ % choices.length] % options.length]
  const helpers = []
  const named = (names, isPlanned) => Object.keys(names).filter((name) => names[name] === isPlanned)
  const real = (names) => pick(["real", ...named(names, false)])
  const planned = (names) =>
    named(names, true).length > 0 ? pick(named(names, true)) + pick(["", ".f", "?.g", "[0]"]) : undefined

  const leaf = (names) => {
    const placeholder = planned(names)
    const isFault = isFaultDue && placeholder !== undefined
    isFaultDue &&= !isFault
    const tested = pick(tests)(isFault ? placeholder : real(names))
    return pick([
      `step([${tested}, ${placeholder}])`,
      `step(${tested})`,
      `Node.map(step(${placeholder}), () => [${tested}].length + String(${tested}))`,
      `Node.branch(step(), { if: () => ${tested}, then: () => step(${placeholder}), else: () => step() })`
    ])
  }

  const node = (names, depth) => {
    if (depth === 0) return leaf(names)
    const name = pick(["x", "y", "z"])
    const source = pick([planned(names), real(names)]) ?? "real"
    const isPlanned = source !== "real" && names[source[0]]
    const within = (holdsPlanned) => node({ ...names, [name]: holdsPlanned }, depth - 1)
    const alone = () => node({ [name]: isPlanned }, depth - 1)
    const hoist = (code) => `h${helpers.push(code) - 1}`
    return pick([
      () => `Node.bindPlanned(step(), (${name}) => ${within(true)})`,
      () => `step().pipe(Node.bindPlanned(function ({ f: ${name} }) { return ${within(true)} }))`,
      () => `Node.bindPlanned(step(), Node.capture({}, (${name}) => ${within(true)}))`,
      () => `Node.catch(step(), { onFailure(${name}) { return ${within(true)} } })`,
      () =>
        `Node.branch(step(), { if: (${name}) => !${name}, then: (${name}) => ${within(true)}, else: () => step() })`,
      () => `Node.all({ a: ${node(names, depth - 1)}, b: ${node(names, depth - 1)} })`,
      () => `((${name}) => ${within(isPlanned)})(${source})`,
      () =>
        `(() => { const box = { in: [${source}] }; { const { in: [${name}] } = box; return ${within(isPlanned)} } })()`,
      () => `((held) => { let ${name} = real; ${name} = held; return ${within(isPlanned)} })(${source})`,
      () => `[${source}].map((${name}) => ${within(isPlanned)})[0]`,
      () => `${hoist(`(${name}) => ${alone()}`)}(${source})`,
      () => `${hoist(`flow(({ a: ${name}, b }) => b ? ${alone()} : step())`)}.call({ a: ${source}, b: real })`
    ])()
  }

  const body = `Node.bindPlanned(step(), (x) => ${node({ x: true }, 4)})`
  const declarations = helpers.map((code, index) => `const h${index} = ${code};`).join("\n")
  const source = `const isYes = (answer) => answer === "yes";\n${declarations}\nout.flow = flow(() => ${body})`
  return { source, hasFault: hasFault && !isFaultDue }
}

const flow = (body) => Flow.make("generated", { payload: { a: Schema.Any, b: Schema.Any }, body })

const minified = (source) => minifySync("flows.js", `out.load = () => { ${source} }; out.load()`).code

const isRefused = (generated) => {
  try {
    Graph.build(generated)
    return false
  } catch (error) {
    if (error.code !== "planned_value_computed") throw error
    return true
  }
}

/** Each body as written and minified. They share one script, since finding the name of a script is slow. */
const generate = (hasFault) => {
  const choices = fc.array(fc.nat(9_999), { minLength: 60, maxLength: 60 })
  const sources = fc
    .sample(choices, { seed: 19, numRuns: Number(process.env.BODY_SEEDS ?? 200) })
    .map((drawn) => writeBody(drawn, hasFault))
    .filter((written) => written.hasFault === hasFault)
    .flatMap(({ source }) => [source, minified(source)])
  const loaders = compileFunction(
    `return [${sources.map((source) => `(Node, step, flow, real, out) => { ${source}\n }`).join(",\n")}]`
  )()
  return sources.map((source, index) => {
    const out = {}
    loaders[index](Node, step, flow, "real", out)
    return { source, generated: out.flow }
  })
}

test("no generated body that only passes placeholders on is refused", () => {
  for (const { source, generated } of generate(false)) {
    expect([isRefused(generated), searchForMisuses(generated)], source).toEqual([false, []])
  }
})

test("every generated body that tests a placeholder is refused", () => {
  const bodies = generate(true)
  expect(bodies.length).toBeGreaterThan(200)
  for (const { source, generated } of bodies) expect(isRefused(generated), source).toBe(true)
})
