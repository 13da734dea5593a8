import { useQuery } from "@tanstack/react-query"
import { clsx } from "clsx"
import { SlidersHorizontal } from "lucide-react"
import { useState } from "react"
import type { RunSort } from "../../../lib/api/client.ts"
import { queries } from "../../data/queries.ts"
import { enterRows } from "../../palette/rows.ts"
import { Button } from "../../ui/Button.tsx"
import { SearchInput, Select } from "../../ui/Input.tsx"
import { waitLabel, waitLabels } from "./labels.ts"
import { StatusFilter } from "./StatusFilter.tsx"
import { TimeFilter } from "./TimeFilter.tsx"
import { useRunFilter } from "./useRunFilter.ts"

/** A value from the address is offered even if nothing else knows it. */
const offered = (known: Iterable<string>, chosen: string | undefined) => [...new Set([...known, chosen || []].flat())]

/** `reasons` are those of the runs in view, since a flow may park for a reason of its own. */
export function RunFilters({ reasons }: { reasons: ReadonlyArray<string> }) {
  const { asked, sort, change } = useRunFilter()
  const [isOpen, setOpen] = useState(false)
  const flows = useQuery(queries.flows()).data?.items.map(({ name }) => name) ?? []
  const bind = (name: "q" | "flow" | "waitReason") => ({
    value: asked[name] ?? "",
    onChange: (event: { target: { value: string } }) => change({ [name]: event.target.value || null })
  })
  return (
    <search className="flex flex-wrap gap-2">
      <SearchInput
        aria-label="Search by id, key or payload"
        placeholder="Search by id, key or payload"
        maxLength={1024}
        onKeyDown={enterRows}
        className="flex-1 basis-48"
        {...bind("q")}
      />
      <Button
        icon={SlidersHorizontal}
        aria-label="Filter and sort"
        aria-expanded={isOpen}
        className="min-h-10 sm:hidden"
        onClick={() => setOpen(!isOpen)}
      />
      <div
        className={clsx(
          "grid w-full grid-cols-2 gap-2 sm:grid-cols-3 lg:grid-cols-[6fr_6fr_8fr_6fr_6fr] xl:w-190",
          !isOpen && "max-sm:hidden"
        )}
      >
        <StatusFilter />
        <Select aria-label="Flow" {...bind("flow")}>
          <option value="">Any flow</option>
          {offered(flows, asked.flow).map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </Select>
        <Select aria-label="Waiting reason" className="max-sm:col-span-2" {...bind("waitReason")}>
          <option value="">Any waiting reason</option>
          {offered([...waitLabels.keys(), ...reasons], asked.waitReason).map((reason) => (
            <option key={reason} value={reason}>
              {waitLabel(reason)}
            </option>
          ))}
        </Select>
        <TimeFilter />
        <Select
          aria-label="Order"
          value={sort}
          onChange={({ target }) => change({ sort: target.value === "newest" ? null : (target.value as RunSort) })}
        >
          <option value="newest">Newest first</option>
          <option value="oldest">Oldest first</option>
          <option value="updated">Last changed</option>
        </Select>
      </div>
    </search>
  )
}
