import { clsx } from "clsx"
import { type ReactNode, useState } from "react"
import { humanize } from "../text/words.ts"
import { Button } from "../ui/Button.tsx"
import { JsonView } from "../ui/JsonView.tsx"
import { anyJson, isList, isObject, type Json, type JsonObject, type Shape } from "./shape.ts"

interface Props<Value = Json> {
  value: Value
  /** Gives the fields their titles, and hides secrets. */
  shape?: Shape
  depth?: number
}

const deepest = 4
const pageSize = 12

/** The first few of many parts, and a button for more. */
const usePart = <Item,>(items: ReadonlyArray<Item>): [ReadonlyArray<Item>, ReactNode] => {
  const [shown, setShown] = useState(pageSize)
  const more = items.length > shown && (
    <Button size="sm" className="mt-2" onClick={() => setShown(shown * 4)}>
      Show more ({items.length - shown} left)
    </Button>
  )
  return [items.slice(0, shown), more]
}

const hasParts = (value: Json) => typeof value === "object" && value !== null && Object.keys(value).length > 0

function Fields({ value, shape = anyJson, depth = 0 }: Props<JsonObject>) {
  const [entries, more] = usePart(Object.entries(value))
  const properties = shape.kind === "object" ? shape.properties : []
  return (
    <>
      <dl className="space-y-1.5">
        {entries.map(([key, member]) => {
          const field = properties.find(({ name }) => name === key)?.shape()
          const nests = hasParts(member)
          return (
            <div
              key={key}
              className={clsx(!nests && "grid grid-cols-[minmax(0,min(36%,10rem))_minmax(0,1fr)] gap-x-3")}
            >
              <dt className="text-muted">{field?.title ?? humanize(key)}</dt>
              <dd className={clsx(nests && "mt-1 border-l-2 pl-3")}>
                <ReadableValue value={member} shape={field} depth={depth + 1} />
              </dd>
            </div>
          )
        })}
      </dl>
      {more}
    </>
  )
}

function Items({ value, shape = anyJson, depth = 0 }: Props<ReadonlyArray<Json>>) {
  const [items, more] = usePart(value)
  return (
    <>
      <ul className={value.some(hasParts) ? "divide-y *:py-1.5 *:first:pt-0 *:last:pb-0" : "space-y-0.5"}>
        {items.map((item, index) => (
          <li key={index}>
            <ReadableValue value={item} shape={shape.kind === "list" ? shape.item(index) : anyJson} depth={depth + 1} />
          </li>
        ))}
      </ul>
      {more}
    </>
  )
}

const nothing = (words: string) => <i className="text-muted">{words}</i>

/** JSON for someone who does not read JSON: labelled fields, lists, and Yes and No. Text stays text. */
export function ReadableValue({ value, shape, depth = 0 }: Props) {
  if (value === null) return nothing("None")
  if (value === "") return nothing("Empty text")
  if (shape?.kind === "text" && shape.format === "secret") return nothing("Hidden")
  if (typeof value === "object" && !hasParts(value)) return nothing(isList(value) ? "Empty list" : "No fields")
  if (typeof value === "object" && depth >= deepest) return <JsonView value={value} />
  if (isList(value)) return <Items value={value} shape={shape} depth={depth} />
  if (isObject(value)) return <Fields value={value} shape={shape} depth={depth} />
  if (typeof value === "string" && /^https?:\/\/\S+$/.test(value)) {
    return (
      <a href={value} target="_blank" rel="noopener noreferrer" className="link">
        {value}
      </a>
    )
  }
  return <p className="font-medium whitespace-pre-wrap">{value === true ? "Yes" : value === false ? "No" : value}</p>
}
