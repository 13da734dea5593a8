import { createLoader, type inferParserType, parseAsArrayOf, parseAsBoolean, parseAsInteger } from "nuqs"
import { parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs"
import { OverviewWindow, type RunFilter, RunSort, RunStatus } from "../../../lib/api/client.ts"
import { windows } from "../../text/windows.ts"
import { useMinute } from "../../ui/useNow.ts"
import { useSettled } from "../../ui/useSettled.ts"
import { queryString } from "../../urls.ts"

const filterParsers = {
  q: parseAsString,
  status: parseAsArrayOf(parseAsStringLiteral(RunStatus.literals)),
  flow: parseAsString,
  waitReason: parseAsString,
  cause: parseAsString,
  fault: parseAsString,
  unknown: parseAsBoolean,
  rollbackOwed: parseAsBoolean,
  overdue: parseAsBoolean,
  /** Counts back from now, so that a saved view stays recent. */
  within: parseAsStringLiteral(OverviewWindow.literals),
  from: parseAsInteger,
  to: parseAsInteger,
  endedFrom: parseAsInteger
} satisfies Record<Exclude<keyof RunFilter, "except"> | "within", unknown>

const viewParsers = { ...filterParsers, sort: parseAsStringLiteral(RunSort.literals) }
const parsers = { ...viewParsers, cursor: parseAsString }

type View = inferParserType<typeof viewParsers>
export type Asked = { [Name in keyof typeof filterParsers]?: NonNullable<View[Name]> }

const asksSomething = (value: unknown) =>
  Array.isArray(value) ? value.length > 0 : value !== null && value !== false && value !== ""
const given = (fields: object): Asked =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => asksSomething(value)))

const noFilter = Object.fromEntries(Object.keys(filterParsers).map((name) => [name, null]))
const textOf = (view: View) => {
  const text = new URLSearchParams(queryString(given(view)))
  text.sort()
  return text.toString()
}

/** A saved view's query in the form that `useRunFilter` gives as `view`. */
export const normalView = (query: string): string => textOf(createLoader(viewParsers)(new URLSearchParams(query)))

/** The run list's filters, order and page, which live in the address. */
export const useRunFilter = () => {
  const [{ cursor, ...view }, set] = useQueryStates(parsers)
  const { sort, ...fields } = view
  const asked = given(fields)
  const { within, ...filter } = given({ ...fields, q: useSettled(fields.q?.trim() ?? "") })
  const minute = useMinute()
  const recent = within && { from: Math.max(filter.from ?? 0, minute - windows[within].ms) }
  return {
    /** What the controls show. */
    asked,
    /** What the server is asked. */
    filter: { ...filter, ...recent } as RunFilter,
    /** Changes when the person changes `filter`, and not as time passes. */
    filterKey: queryString({ ...filter, within }),
    view: textOf(view),
    sort: sort ?? "newest",
    cursor,
    change: (changes: Partial<View>) => void set({ ...changes, cursor: null }),
    clear: () => void set({ ...noFilter, cursor: null }, { history: "push" }),
    moveTo: (next: string | null) => void set({ cursor: next }, { history: "push", scroll: true })
  }
}
