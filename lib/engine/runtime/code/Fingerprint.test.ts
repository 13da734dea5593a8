import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { Action } from "../../../flow/index.ts"
import { sourceFiles } from "../../../flow/declaredAt.ts"
import { scratch } from "../../../store/database/test-support/databases.ts"
import { flowOf } from "../../test-support/steps.ts"
import { Fingerprint } from "./Fingerprint.ts"

const fingerprintOf = (source: string) => {
  const path = join(scratch(), "flows.ts")
  writeFileSync(path, source)
  sourceFiles.add(path)
  const fingerprint = new Fingerprint()
  fingerprint.refresh()
  sourceFiles.delete(path)
  return fingerprint.of(() => [], undefined)
}

it("is not changed by comments, indentation or blank lines", () => {
  const plain = "const payees: Array<string> = ['b', 'a']\npay(payees!)"
  const explained =
    "/** Who is paid. */\nconst payees: Array<string> = ['b', /* then */ 'a'] // Two\n\n  pay(payees!)\n"
  expect(fingerprintOf(explained)).toBe(fingerprintOf(plain))
})

it.each([
  ["['b', 'a']", "['a', 'b']"],
  ["'https://a'", "'https://b'"],
  ["`${x} /* a */`", "`${x} /* b */`"],
  ["`${x} a`", "`${x}  a`"],
  ["x = /[/*]a*/", "x = /[/*]b*/"],
  ["return\npay()", "return pay()"],
  ["@sealed class A {}", "@sealed class B {}"]
])("tells %j from %j", (before, after) => {
  expect(fingerprintOf(before)).not.toBe(fingerprintOf(after))
})

it("covers the text of the function that implements an action", () => {
  const pay = Action.make("pay", { payload: {} })
  const flow = flowOf(() => pay.call({}))
  const of = (run) => {
    const built = Layer.build(Layer.provideMerge(pay.implement(run), Action.layerImplementations))
    return Effect.runSync(
      Effect.scoped(Effect.map(built, (services) => new Fingerprint().of(() => [{ flow, services }], undefined)))
    )
  }
  expect(of(async () => "Ann")).toBe(of(async () => "Ann"))
  expect(of(async () => "Ann")).not.toBe(of(async () => "Bob"))
})
