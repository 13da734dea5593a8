import { Braces, Download, Sheet } from "lucide-react"
import { exportPath } from "../../lib/api/client.ts"
import { Button } from "../ui/Button.tsx"
import { Menu, MenuDownload } from "../ui/Menu.tsx"
import { useRunFilter } from "./filters/useRunFilter.ts"

export function ExportMenu() {
  const { filter, sort } = useRunFilter()
  return (
    <Menu trigger={<Button icon={Download}>Export</Button>}>
      <MenuDownload icon={Sheet} label="All that match, as CSV" href={exportPath({ ...filter, sort, format: "csv" })} />
      <MenuDownload
        icon={Braces}
        label="All that match, as JSON"
        href={exportPath({ ...filter, sort, format: "json" })}
      />
    </Menu>
  )
}
