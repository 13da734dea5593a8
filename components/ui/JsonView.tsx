import { useMemo, useState } from "react"
import { count } from "../text/words.ts"
import { Button } from "./Button.tsx"

const pageSize = 1200
const tokens = /("(?:[^"\\]|\\.)*"?:?|-?\d[\d.e+-]*|true|false|null)/

const colourOf = (token: string) =>
  token.endsWith('":') ? "text-muted" : token.startsWith('"') ? "text-good" : "text-active"

/** A value as exact JSON, so that `false`, `0` and `""` each look like themselves. Long values come in pages. */
export function JsonView({ value }: { value: unknown }) {
  const text = useMemo(() => JSON.stringify(value, null, 2) ?? "", [value])
  const [shown, setShown] = useState(pageSize)
  return (
    <div className="space-y-2">
      <pre className="font-mono text-xs/5 wrap-anywhere whitespace-pre-wrap">
        {text
          .slice(0, shown)
          .split(tokens)
          .map((part, index) =>
            index % 2 === 0 ? (
              part
            ) : (
              <span key={index} className={colourOf(part)}>
                {part}
              </span>
            )
          )}
      </pre>
      {text.length > shown && (
        <Button size="sm" onClick={() => setShown(shown * 4)}>
          Show more ({count(text.length - shown, "character")} left)
        </Button>
      )}
    </div>
  )
}
