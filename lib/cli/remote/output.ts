/** The one way out to a terminal. Whatever passes here is shown, and never obeyed. */
import type { Readable, Writable } from "node:stream"
import { asJson, asLines } from "../../host/terminal.ts"
import { type Cell, table } from "./table.ts"

/** What a command uses of its process. */
export interface Shell {
  readonly env: NodeJS.ProcessEnv
  readonly stdin: Readable & { readonly isTTY?: boolean }
  readonly stdout: Writable & { readonly columns?: number }
  readonly stderr: Writable & { readonly isTTY?: boolean }
}

export type Lines = ReadonlyArray<string>

export const makeOutput = ({ stdin, stdout, stderr }: Shell, isJson: boolean) => ({
  isJson,
  /** The command's result: the value under --json, and otherwise the lines. */
  print: (value: unknown, lines: () => Lines): void => {
    const shown = isJson ? undefined : lines()
    if (shown?.length !== 0) stdout.write(shown ? asLines(shown) : asJson(value))
  },
  /** Progress, previews and problems. */
  tell: (lines: Lines): void => void stderr.write(asLines(lines)),
  /** A table that fits the terminal, if there is one. */
  table: (head: Lines, rows: ReadonlyArray<ReadonlyArray<Cell>>) => table([head, ...rows], stdout.columns || undefined),
  /** Where to put a question, if a person is there to see and answer it. */
  terminal: stdin.isTTY && stderr.isTTY ? { input: stdin, output: stderr } : undefined
})

export type Output = ReturnType<typeof makeOutput>

export const jsonLines = (value: unknown): Lines => JSON.stringify(value, null, 2).split("\n")

/** A heading and its indented lines, or nothing if there are none. */
export const section = (heading: string, lines: Lines): Lines =>
  lines.length === 0 ? [] : ["", heading, ...lines.map((line) => `  ${line}`)]

/** Labels and their values, without those that have none. */
export const facts = (values: Readonly<Record<string, Cell>>): Lines =>
  table(Object.entries(values).filter(([, value]) => value !== undefined && value !== ""))

const localTime = new Intl.DateTimeFormat("sv-SE", { dateStyle: "short", timeStyle: "medium" })

/** Local time, as 2026-03-01 14:05:09. A deadline may lie beyond the last date that there is. */
export const timeOf = (millis: number | undefined): string | undefined =>
  millis === undefined ? undefined : Number.isNaN(new Date(millis).getTime()) ? "never" : localTime.format(millis)
