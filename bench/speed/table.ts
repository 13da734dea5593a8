/** Figures as text. */

export const titles = { sqlite: "SQLite", postgres: "PostgreSQL", embedded: "its own store" } as const

export const figure = (value: number): string => value.toLocaleString("en", { maximumSignificantDigits: 3 })

export const verdict = (isMet: boolean): string => (isMet ? "met" : "MISSED")

/** Prints Markdown whose columns line up. The first row is the heading. */
export const printTable = (title: string, rows: ReadonlyArray<ReadonlyArray<string>>): void => {
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)))
  const line = (cells: ReadonlyArray<string>) =>
    `| ${cells.map((cell, column) => cell.padEnd(widths[column]!)).join(" | ")} |`
  const lines = rows.map(line).toSpliced(1, 0, line(widths.map((width) => "-".repeat(width))))
  console.log(`\n${title}\n\n${lines.join("\n")}`)
}
