/** Streams rows as a JSON or CSV file in which users' text stays text. */
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import * as Stream from "effect/Stream"

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`

/** `JSON.stringify` leaves in some controls that a terminal would obey. */
const jsonText = (value: unknown) => JSON.stringify(value).replaceAll(/\p{Cc}/gu, escaped)

/** A cell of Excel's holds 32,767 characters. */
const longestCell = 32_000
const formula = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/
/** Numbers that a spreadsheet would round, or strip of their zeros. */
const fragileNumber = /^(0\d+|\d{12,}|\d+e\d+)$/i

const cell = (value: string | number | undefined): string => {
  if (typeof value !== "string") return String(value ?? "")
  const visible = value.replaceAll(/[^\P{Cc}\t\r\n]/gu, escaped)
  const cut =
    visible.length > longestCell ? `${visible.slice(0, longestCell)}… (cut short; export JSON for all of it)` : visible
  return `"${formula.test(cut) || fragileNumber.test(cut) ? "'" : ""}${cut.replaceAll('"', '""')}"`
}

export const time = (at: number | undefined) => (at === undefined ? undefined : (new Date(at).toJSON() ?? at))
export const json = (value: unknown) =>
  value === undefined ? undefined : typeof value === "number" ? value : jsonText(value)

type Columns<Row> = Record<string, (row: Row) => string | number | undefined>

const formats = <Row>(columns: Columns<Row>) => ({
  csv: {
    contentType: "text/csv; charset=utf-8",
    // Without the byte-order mark, Excel reads the file in a local code page.
    head: `\ufeff${Object.keys(columns).join(",")}\r\n`,
    row: (row: Row) =>
      `${Object.values(columns)
        .map((read) => cell(read(row)))
        .join(",")}\r\n`,
    tail: []
  },
  json: {
    contentType: "application/json",
    head: "[",
    row: (row: Row, index: number) => `${index === 0 ? "" : ","}\n${jsonText(row)}`,
    tail: ["\n]\n"]
  }
})

/** Gives the way to send rows as the file `name`. JSON holds each row whole, and CSV these columns of it. */
export const download =
  <Row>(name: string, columns: Columns<Row>) =>
  (rows: Stream.Stream<Row, unknown>, format: "csv" | "json") => {
    const { contentType, head, row, tail } = formats(columns)[format]
    const text = Stream.make(head).pipe(Stream.concat(Stream.map(rows, row)), Stream.concat(Stream.fromIterable(tail)))
    return HttpServerResponse.stream(Stream.encodeText(text), {
      contentType,
      headers: { "content-disposition": `attachment; filename="${name}.${format}"` }
    })
  }
