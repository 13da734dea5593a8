/** Streams runs as a JSON or CSV file in which users' text stays text. */
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import * as Stream from "effect/Stream"
import type { ExportedRun } from "../../operator/runExport.ts"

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

const time = (at: number | undefined) => (at === undefined ? undefined : (new Date(at).toJSON() ?? at))
const json = (value: unknown) => (value === undefined ? undefined : typeof value === "number" ? value : jsonText(value))

const columns: Record<string, (run: ExportedRun) => string | number | undefined> = {
  id: (run) => run.id,
  flow: (run) => run.flow,
  status: (run) => run.status,
  key: (run) => run.key,
  startedBy: (run) => run.startedBy,
  parentId: (run) => run.parentId,
  createdAt: (run) => time(run.createdAt),
  finishedAt: (run) => time(run.finishedAt),
  durationMs: (run) => run.finishedAt && run.finishedAt - run.createdAt,
  waitReason: (run) => run.wait?.reason,
  waitingFor: (run) => run.wait?.subject ?? run.wait?.signal,
  wakeAt: (run) => time(run.wait?.wakeAt),
  quarantineCause: (run) => run.held?.cause,
  fault: (run) => run.fault,
  payload: (run) => run.payloadOmitted ?? json(run.payload),
  result: (run) => run.outcomeOmitted ?? json(run.result),
  error: (run) => json(run.error)
}

const formats = {
  csv: {
    contentType: "text/csv; charset=utf-8",
    // Without the byte-order mark, Excel reads the file in a local code page.
    head: `\ufeff${Object.keys(columns).join(",")}\r\n`,
    row: (run: ExportedRun) =>
      `${Object.values(columns)
        .map((read) => cell(read(run)))
        .join(",")}\r\n`,
    tail: []
  },
  json: {
    contentType: "application/json",
    head: "[",
    row: (run: ExportedRun, index: number) => `${index === 0 ? "" : ","}\n${jsonText(run)}`,
    tail: ["\n]\n"]
  }
}

export const exportResponse = (runs: Stream.Stream<ExportedRun>, format: keyof typeof formats) => {
  const { contentType, head, row, tail } = formats[format]
  const text = Stream.make(head).pipe(Stream.concat(Stream.map(runs, row)), Stream.concat(Stream.fromIterable(tail)))
  return HttpServerResponse.stream(Stream.encodeText(text), {
    contentType,
    headers: { "content-disposition": `attachment; filename="runs.${format}"` }
  })
}
