import { X } from "lucide-react"
import { Button } from "../../ui/Button.tsx"
import { conditionsOf } from "./labels.ts"
import { useRunFilter } from "./useRunFilter.ts"

export function FilterChips() {
  const { asked, change, clear } = useRunFilter()
  const conditions = conditionsOf(asked)
  if (conditions.length === 0) return null
  return (
    <>
      <ul aria-label="Filters" className="flex min-w-0 flex-wrap gap-1.5">
        {conditions.map(({ name, label }) => (
          <li key={name} className="max-w-full">
            <button
              type="button"
              onClick={() => change({ [name]: null })}
              className="flex min-h-7 items-center gap-1.5 rounded-md bg-active-soft px-2 text-left text-xs font-medium wrap-anywhere text-active hover:bg-active/15"
            >
              <span className="sr-only">Remove </span>
              {label}
              <X className="size-3 shrink-0" />
            </button>
          </li>
        ))}
      </ul>
      <Button variant="ghost" size="sm" onClick={clear}>
        Clear all
      </Button>
    </>
  )
}
