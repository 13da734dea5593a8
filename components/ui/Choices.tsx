import { clsx } from "clsx"
import { useState } from "react"
import type { ControlProps } from "./Field.tsx"
import { SearchInput } from "./Input.tsx"

const searchAbove = 8

interface Props extends ControlProps {
  labels: ReadonlyArray<string>
  /** The position of the chosen label, or -1. */
  chosen: number
  onChoose: (index: number) => void
}

/** Radios: side by side when they are few and short, and searchable when they are many. */
export function Choices({ labels, chosen, onChoose, ...control }: Props) {
  const [search, setSearch] = useState("")
  const many = labels.length > searchAbove
  const inline = labels.length <= 3 && labels.every((label) => label.length <= 10)
  const matches = (label: string) => label.toLowerCase().includes(search.trim().toLowerCase())
  return (
    <div className="space-y-2">
      {many && (
        <SearchInput
          aria-label="Search the options"
          placeholder={`Search ${labels.length} options`}
          value={search}
          onChange={(event) => setSearch(event.target.value)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
      )}
      <div
        role="radiogroup"
        className={clsx("gap-1.5", inline ? "flex" : "grid", many && "max-h-72 overflow-y-auto")}
        {...control}
      >
        {labels.map(
          (label, index) =>
            // The chosen option stays in view, so that nobody sends what they cannot see.
            (index === chosen || matches(label)) && (
              <label
                key={index}
                className={clsx(
                  "flex min-h-10 cursor-pointer items-center gap-2 rounded-md border px-3 py-1.5 wrap-anywhere md:min-h-8",
                  "border-line-strong hover:bg-sunken has-checked:border-accent has-checked:bg-active-soft",
                  inline && "flex-1 sm:min-w-28 sm:flex-none"
                )}
              >
                <input type="radio" name={control.id} checked={index === chosen} onChange={() => onChoose(index)} />
                {label}
              </label>
            )
        )}
      </div>
      {!labels.some(matches) && <p className="text-muted">No option matches.</p>}
    </div>
  )
}
