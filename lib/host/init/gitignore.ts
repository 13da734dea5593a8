/** Keeps the default database out of git. */
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js"
import { appendFileSync, existsSync, readFileSync } from "node:fs"
import { join } from "node:path"

const line = ".signalbox/"

const hasLine = /^(\/|\*\*\/)?\.signalbox(\/\*{0,2})? *$/m

const encoders = {
  "utf-8": (text: string) => Buffer.from(text),
  "utf-16le": (text: string) => Buffer.from(text, "utf16le"),
  "utf-16be": (text: string) => Buffer.from(text, "utf16le").swap16()
}

/** Only ever appends, in the file's own encoding and line ending. */
export const ignoreData = (directory: string, say: (line: string) => void): void => {
  const path = join(directory, ".gitignore")
  const bytes = existsSync(path) ? readFileSync(path) : new Uint8Array()
  const [text, encoding] = [legacyHookDecode(bytes), getBOMEncoding(bytes) ?? "utf-8"]
  if (hasLine.test(text)) say(`Left .gitignore as it is: it has ${line}`)
  else {
    const newline = /\r?\n/.exec(text)?.[0] ?? "\n"
    appendFileSync(path, encoders[encoding](`${text === "" || text.endsWith("\n") ? "" : newline}${line}${newline}`))
    say(`Added ${line} to .gitignore`)
  }
}
