import { useQuery } from "@tanstack/react-query"
import { RunStatus } from "../../lib/api/client.ts"
import { queries } from "../data/queries.ts"
import { SearchInput, Select } from "../ui/Input.tsx"
import { runLooks } from "./status.ts"
import { useRunFilter } from "./useRunFilter.ts"

export function RunFilters() {
  const [{ status, flow, q }, setFilter] = useRunFilter()
  const known = useQuery(queries.flows()).data?.items.map(({ name }) => name) ?? []
  const flows = flow === null || known.includes(flow) ? known : [flow, ...known]
  const set = (name: "status" | "flow" | "q") => (event: { target: { value: string } }) =>
    void setFilter({ [name]: event.target.value || null, cursor: null })
  return (
    <search className="grid grid-cols-2 gap-2 sm:flex">
      <SearchInput
        aria-label="Search by id or key"
        placeholder="Search by id or key"
        className="col-span-2 sm:w-72"
        value={q ?? ""}
        onChange={set("q")}
      />
      <Select aria-label="Status" className="sm:w-36" value={status ?? ""} onChange={set("status")}>
        <option value="">Any status</option>
        {RunStatus.literals.map((value) => (
          <option key={value} value={value}>
            {runLooks[value].label}
          </option>
        ))}
      </Select>
      <Select aria-label="Flow" className="sm:w-44" value={flow ?? ""} onChange={set("flow")}>
        <option value="">Any flow</option>
        {flows.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </Select>
    </search>
  )
}
