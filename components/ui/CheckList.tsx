import { useState } from "react"
import { SearchInput } from "./Input.tsx"

const searchAbove = 8

interface Props {
  label: string
  options: ReadonlyArray<{ name: string; note?: string | undefined }>
  /** What to say when there are no options. */
  empty: string
  chosen: ReadonlyArray<string>
  onChange: (chosen: ReadonlyArray<string>) => void
}

/** Check boxes, searchable when they are many. What is ticked stays in view. */
export function CheckList({ label, options, empty, chosen, onChange }: Props) {
  const [search, setSearch] = useState("")
  const shown = options.filter(
    ({ name }) => chosen.includes(name) || name.toLowerCase().includes(search.trim().toLowerCase())
  )
  return (
    <fieldset className="min-w-0 space-y-1.5">
      <legend className="font-medium">{label}</legend>
      {options.length > searchAbove && (
        <SearchInput
          aria-label="Search"
          placeholder="Search"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
      )}
      <div className="max-h-56 divide-y overflow-y-auto rounded-md border border-line-strong empty:hidden">
        {shown.map(({ name, note }) => (
          <label key={name} className="flex min-h-10 cursor-pointer items-center gap-2.5 px-3 py-1.5 hover:bg-sunken">
            <input
              type="checkbox"
              checked={chosen.includes(name)}
              onChange={({ target }) => onChange(target.checked ? [...chosen, name] : chosen.filter((n) => n !== name))}
            />
            <span className="min-w-0 wrap-anywhere">
              {name} {note && <span className="block text-xs text-muted">{note}</span>}
            </span>
          </label>
        ))}
      </div>
      {shown.length === 0 && <p className="text-muted">{options.length > 0 ? "Nothing matches." : empty}</p>}
    </fieldset>
  )
}
