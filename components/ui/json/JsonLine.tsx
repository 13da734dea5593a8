import { clsx } from "clsx"
import { ChevronRight } from "lucide-react"
import { count } from "../../text/words.ts"
import { Leaf } from "./Leaf.tsx"
import type { Line } from "./lines.ts"

const deepestIndent = 10
const longestName = 200

const textOf = (content: Exclude<Line["content"], { type: "leaf" }>) => {
  if (content.type === "range")
    return `${content.from.toLocaleString("en")} to ${(content.to - 1).toLocaleString("en")}`
  const [opening, closing] = content.isArray ? "[]" : "{}"
  if (content.type === "close") return closing
  return content.open ? opening : `${opening} ${count(content.size, content.isArray ? "item" : "key")} ${closing}`
}

export function JsonLine({ line, onToggle }: { line: Line; onToggle: (path: string, open: boolean) => void }) {
  const { path, depth, name, comma, content } = line
  const label = name !== undefined && (
    <>
      <bdi className="text-muted">
        {JSON.stringify(name.length > longestName ? `${name.slice(0, longestName)}…` : name)}:
      </bdi>{" "}
    </>
  )
  return (
    <span className="block" style={{ paddingLeft: `${2 * Math.min(depth, deepestIndent)}ch` }}>
      {"open" in content && depth > 0 ? (
        <button
          type="button"
          aria-expanded={content.open}
          onClick={() => onToggle(path, !content.open)}
          className={clsx(
            "relative rounded-sm text-left -outline-offset-1 select-text hover:bg-sunken",
            content.type === "range" && "text-accent"
          )}
        >
          <ChevronRight className={clsx("absolute top-1 right-full size-3 text-muted", content.open && "rotate-90")} />
          {label}
          {textOf(content)}
        </button>
      ) : (
        <>
          {label}
          {content.type === "leaf" ? <Leaf value={content.value} /> : textOf(content)}
        </>
      )}
      {comma && ","}
      {"\n"}
    </span>
  )
}
