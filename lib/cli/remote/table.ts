import stringWidth from "string-width"
import { asText } from "../../host/terminal.ts"

export type Cell = string | number | undefined

const gap = "  "
const narrowest = 30
const graphemes = new Intl.Segmenter()

const clip = (text: string, width: number) => {
  let [kept, used] = ["", 0]
  for (const { segment } of graphemes.segment(text)) {
    used += stringWidth(segment)
    if (used > width) return `${kept}…`
    if (used < width) kept += segment
  }
  return text
}

/** Lines up cells by the room that they take on screen. Only the last column is cut to fit, so an id never is. */
export const table = (rows: ReadonlyArray<ReadonlyArray<Cell>>, width?: number): Array<string> => {
  const texts = rows.map((row) => row.map((cell) => asText(String(cell ?? "").replaceAll(/[\t\r\n]+/g, " "))))
  const widths = (texts[0] ?? [])
    .slice(0, -1)
    .map((_, column) => texts.reduce((widest, row) => Math.max(widest, stringWidth(row[column]!)), 0))
  const room =
    width &&
    Math.max(
      narrowest,
      widths.reduce((left, taken) => left - taken - gap.length, width)
    )
  const fit = (text: string, column: number) => {
    const wanted = widths[column]
    return wanted === undefined ? (room ? clip(text, room) : text) : text + " ".repeat(wanted - stringWidth(text))
  }
  return texts.map((row) => row.map(fit).join(gap).trimEnd())
}
