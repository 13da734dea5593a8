import { RunStatus } from "../../../lib/api/client.ts"
import { SelectButton } from "../../ui/Input.tsx"
import { Menu, MenuCheck } from "../../ui/Menu.tsx"
import { runLooks } from "../status.ts"
import { useRunFilter } from "./useRunFilter.ts"

export function StatusFilter() {
  const { asked, change } = useRunFilter()
  const chosen = asked.status ?? []
  const tick = (status: RunStatus, checked: boolean) => {
    const next = RunStatus.literals.filter((other) => (other === status ? checked : chosen.includes(other)))
    change({ status: next.length > 0 ? next : null })
  }
  const trigger = (
    <SelectButton>
      <span className="sr-only">Status: </span>
      {chosen.length > 1 ? `${chosen.length} statuses` : chosen[0] ? runLooks[chosen[0]].label : "Any status"}
    </SelectButton>
  )
  return (
    <Menu align="start" trigger={trigger}>
      {RunStatus.literals.map((status) => (
        <MenuCheck
          key={status}
          icon={runLooks[status].icon}
          label={runLooks[status].label}
          checked={chosen.includes(status)}
          onChange={(checked) => tick(status, checked)}
        />
      ))}
    </Menu>
  )
}
