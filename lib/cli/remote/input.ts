/** A value that a person gives on the command line, in a file or on standard input. */
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js"
import * as Result from "effect/Result"
import { createReadStream } from "node:fs"
import { resolve } from "node:path"
import type { Readable } from "node:stream"
import { type Json, parseExactJson } from "../../api/client.ts"
import { misuse, Stop } from "./exit.ts"

export interface Given {
  /** What messages call it. */
  readonly source: string
  readonly text: string
}

/** The API takes 8 MiB, which is twice that in UTF-16. */
const mostBytes = 16 * 1024 * 1024 + 2

const unreadable = (code: string, message: string) => new Stop("usage", code, message)

const troubles: Readonly<Record<string, string>> = {
  ENOENT: "does not exist",
  ENOTDIR: "does not exist",
  EISDIR: "is a folder, not a file",
  EACCES: "may not be read by this user"
}

const readBytes = async (stream: Readable, source: string) => {
  const chunks: Array<Buffer> = []
  let size = 0
  try {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > mostBytes) break
      chunks.push(chunk)
    }
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException
    throw unreadable("unreadable", `${source} ${troubles[code] ?? `cannot be read: ${message}`}.`)
  }
  if (size > mostBytes) throw unreadable("too_large", `${source} is too large. A value may have up to 8 MiB.`)
  return Buffer.concat(chunks)
}

const decode = (bytes: Uint8Array, source: string) => {
  const encoding = getBOMEncoding(bytes) ?? "utf-8"
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes)
  } catch {
    const guess = encoding === "utf-8" ? " It may be in an older encoding, such as Windows-1252." : ""
    throw unreadable("malformed_text", `${source} is not valid ${encoding.toUpperCase()}.${guess} Save it as UTF-8.`)
  }
}

/** `what` names the value, as in "The payload". */
export const readGiven = async (
  what: string,
  { inline, file }: { readonly inline: string | undefined; readonly file: string | undefined },
  stdin: Readable
): Promise<Given | undefined> => {
  // It would be recorded as the answer to a question that takes text.
  if (inline === "-") throw misuse("To read standard input, give --file - in place of the dash.")
  if (file === undefined) return inline === undefined ? undefined : { source: what, text: inline }
  if (inline !== undefined) throw misuse(`${what} was given twice: as an argument, and with --file.`)
  // The parser has made the path absolute, a dash included.
  const isStdin = resolve(file) === resolve("-")
  const source = isStdin ? "Standard input" : file
  const text = decode(await readBytes(isStdin ? stdin : createReadStream(file), source), source)
  if (text.trim() === "") throw unreadable("empty", `${source} is empty.`)
  if (text.includes("\0")) {
    const message = `${source} holds NUL bytes, as UTF-16 without a byte-order mark does. Save it as UTF-8.`
    throw unreadable("malformed_text", message)
  }
  return { source, text }
}

const withLine = (message: string, text: string) =>
  message.replace(/position (\d+)\.$/, (_, position: string) => {
    const lines = text.slice(0, Number(position)).split(/\r\n?|\n/)
    return `line ${lines.length}, column ${lines.at(-1)!.length + 1}.`
  })

export const parseGiven = ({ source, text }: Given, advice = ""): Json =>
  Result.getOrThrowWith(parseExactJson(text), ({ code, message }) =>
    unreadable(code, `${source}: ${withLine(message, text)}${code === "malformed_json" ? advice : ""}`)
  )
