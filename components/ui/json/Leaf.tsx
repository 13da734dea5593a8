import { LockKeyhole } from "lucide-react"
import { useState } from "react"
import { maskedValue } from "../../../lib/api/client.ts"
import { count } from "../../text/words.ts"

const shownAtFirst = 600
const pageLength = 10_000

const action = "link font-sans select-none disabled:text-muted disabled:no-underline"
const escaped = (text: string) => JSON.stringify(text).slice(1, -1)

/** A string too long to show at once: its start, and then a page of it at a time. */
function LongText({ text }: { text: string }) {
  const [page, setPage] = useState<number>()
  const from = (page ?? 0) * pageLength
  const to = Math.min(text.length, page === undefined ? shownAtFirst : from + pageLength)
  const last = Math.ceil(text.length / pageLength) - 1
  const turns =
    page === undefined || last === 0 ? [] : Object.entries({ Previous: page - 1, Next: page + 1, Last: last })
  return (
    <>
      <span className="flex flex-wrap gap-x-2.5 font-sans text-muted select-none">
        {page !== undefined && last > 0 && `${(from + 1).toLocaleString("en")} to ${to.toLocaleString("en")} of `}
        {count(text.length, "character")}
        <button type="button" className={action} onClick={() => setPage(page === undefined ? 0 : undefined)}>
          {page === undefined ? "Show more" : "Show less"}
        </button>
        {turns.map(([label, next]) => (
          <button
            key={label}
            type="button"
            className={action}
            disabled={next < 0 || next > last || next === page}
            onClick={() => setPage(next)}
          >
            {label}
          </button>
        ))}
      </span>
      <bdi className="text-good">
        {from === 0 ? '"' : "…"}
        {escaped(text.slice(from, to))}
        {to === text.length ? '"' : "…"}
      </bdi>
    </>
  )
}

export function Leaf({ value }: { value: unknown }) {
  if (value === maskedValue) {
    return (
      <span
        title="A secret. The server does not send its value."
        className="rounded bg-sunken px-1.5 py-0.5 whitespace-nowrap text-muted ring-1 ring-line"
      >
        <LockKeyhole className="mr-1 mb-0.5 inline size-3" />
        {maskedValue}
      </span>
    )
  }
  if (typeof value !== "string") return <span className="text-active">{JSON.stringify(value)}</span>
  return value.length > shownAtFirst ? (
    <LongText text={value} />
  ) : (
    <bdi className="text-good">{JSON.stringify(value)}</bdi>
  )
}
