/** The demo's outside world: a ledger and some folders, in SIGNALBOX_DEMO_DIR. */
import { createHash } from "node:crypto"
import { appendFile, mkdir, readFile, rm, writeFile } from "node:fs/promises"
import { dirname, join, resolve } from "node:path"
import { Effect, Schema } from "effect"

const inDemo = (...path: ReadonlyArray<string>) =>
  join(resolve(process.env.SIGNALBOX_DEMO_DIR ?? ".signalbox/demo"), ...path)

const Line = Schema.Struct({ kind: Schema.String, subject: Schema.String, cents: Schema.optional(Schema.Number) })
type Line = typeof Line.Type

const makeRoomFor = async (file: string) => {
  await mkdir(dirname(file), { recursive: true })
  return file
}

/** Adds a line to the ledger. Nothing here deduplicates: a step that ran twice would show twice. */
export const post = (line: Line) =>
  Effect.promise(async () => appendFile(await makeRoomFor(inDemo("ledger.jsonl")), `${JSON.stringify(line)}\n`))

/** The ledger's lines of one kind. */
export const posted = (kind: string) =>
  Effect.promise(async () => {
    const text = await readFile(await makeRoomFor(inDemo("ledger.jsonl")), { encoding: "utf8", flag: "a+" })
    const lines = text.split("\n").filter((line) => line !== "")
    return lines
      .map((line) => Schema.decodeSync(Schema.fromJsonString(Line))(line))
      .filter((line) => line.kind === kind)
  })

export const save = (folder: string, name: string, content: string | Uint8Array) =>
  Effect.promise(async () => writeFile(await makeRoomFor(inDemo(folder, name)), content))

export const load = (folder: string, name: string) => Effect.promise(() => readFile(inDemo(folder, name)))

export const remove = (folder: string, name: string) => Effect.promise(() => rm(inDemo(folder, name), { force: true }))

export const sha256 = (content: string | Uint8Array) => createHash("sha256").update(content).digest("hex")
