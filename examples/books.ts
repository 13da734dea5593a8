/** The demo's outside world: a ledger and some folders, in SIGNALBOX_DEMO_DIR. */
import { createHash } from "node:crypto"
import { appendFile, mkdir, readFile, rm, writeFile } from "node:fs/promises"
import { dirname, join, resolve } from "node:path"
import { Schema } from "effect"

const inDemo = (...path: ReadonlyArray<string>) =>
  join(resolve(process.env.SIGNALBOX_DEMO_DIR ?? ".signalbox/demo"), ...path)

const Line = Schema.Struct({ kind: Schema.String, subject: Schema.String, cents: Schema.optional(Schema.Number) })
type Line = typeof Line.Type

const makeRoomFor = async (file: string) => {
  await mkdir(dirname(file), { recursive: true })
  return file
}

/** Adds a line to the ledger. Nothing here deduplicates: a step that ran twice would show twice. */
export const post = async (line: Line) =>
  appendFile(await makeRoomFor(inDemo("ledger.jsonl")), `${JSON.stringify(line)}\n`)

/** The ledger's lines of one kind about one subject. */
export const posted = async (kind: string, subject: string) => {
  const text = await readFile(await makeRoomFor(inDemo("ledger.jsonl")), { encoding: "utf8", flag: "a+" })
  return text
    .split("\n")
    .filter((line) => line !== "")
    .map((line) => Schema.decodeSync(Schema.fromJsonString(Line))(line))
    .filter((line) => line.kind === kind && line.subject === subject)
}

export const total = (lines: ReadonlyArray<Line>) => lines.reduce((sum, { cents = 0 }) => sum + cents, 0)

export const save = async (folder: string, name: string, content: string | Uint8Array) =>
  writeFile(await makeRoomFor(inDemo(folder, name)), content)

export const load = (folder: string, name: string) => readFile(inDemo(folder, name))

export const remove = (folder: string, name: string) => rm(inDemo(folder, name), { force: true })

export const sha256 = (content: string | Uint8Array) => createHash("sha256").update(content).digest("hex")
