import * as Effect from "effect/Effect"
import { expect, test } from "vitest"
import { makeProject, utf16 } from "../test-support/project.ts"
import { EnvFile } from "./EnvFile.ts"

const text = `PORT=4000\n# A comment\nexport NAME="Zoë #1"\nREAL=file\n`
const windows = text.replaceAll("\n", "\r\n")

test.each([
  ["plainly", text],
  ["with a byte order mark and CRLF", `\uFEFF${windows}`],
  ["as UTF-16", utf16(windows)]
])("a .env that is saved %s is read, and the real environment wins", (_, content) => {
  const env = { REAL: "" }
  Effect.runSync(new EnvFile(makeProject({ ".env": content }).path(".env"), env).load)
  expect(env).toEqual({ PORT: "4000", NAME: "Zoë #1", REAL: "" })
})

test("a value in an older encoding is refused by its name, and a comment in one does no harm", () => {
  const load = (text: string) => {
    const env = {}
    Effect.runSync(new EnvFile(makeProject({ ".env": Buffer.from(text, "latin1") }).path(".env"), env).load)
    return env
  }
  expect(load("# Für Zoë\nA=1")).toEqual({ A: "1" })
  expect(() => load("A=1\nPASSWORD=Zoë")).toThrow(
    /the value of PASSWORD is not valid UTF-8\. Save the file as UTF-8\.$/
  )
})

test("a later load changes and removes variables, and a directory counts as no file", () => {
  const project = makeProject({ ".env": "A=1\nB=1\nMODE=file" })
  const env = {}
  const file = new EnvFile(project.path(".env"), env, { MODE: "default" })
  const load = () => Effect.runSync(Effect.as(file.load, env))
  expect(load()).toEqual({ A: "1", B: "1", MODE: "file" })
  project.save({ ".env": "A=2" })
  expect(load()).toEqual({ A: "2", MODE: "default" })
  project.remove(".env")
  project.save({ ".env/pyvenv.cfg": "" })
  expect(load()).toEqual({ MODE: "default" })
})
