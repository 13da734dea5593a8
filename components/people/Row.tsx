import { Ellipsis } from "lucide-react"
import type { ReactNode } from "react"
import { Button } from "../ui/Button.tsx"
import { Menu } from "../ui/Menu.tsx"

interface Props {
  name: string
  badge?: ReactNode
  detail: ReactNode
  /** The controls at its end. */
  children?: ReactNode
}

/** One person, group or token in a list. */
export function Row({ name, badge, detail, children }: Props) {
  return (
    <li className="flex items-center gap-3 py-2.5 pr-2.5 pl-4">
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p className="flex flex-wrap items-center gap-x-2 font-medium">
          {name} {badge}
        </p>
        <p className="text-xs text-muted">{detail}</p>
      </div>
      {children}
    </li>
  )
}

export function RowMenu({ name, children }: { name: string; children: ReactNode }) {
  return (
    <Menu trigger={<Button variant="ghost" size="icon" icon={Ellipsis} aria-label={`Change ${name}`} />}>
      {children}
    </Menu>
  )
}

/** A list whose rows' menus may reach beyond it. */
export function Rows({ label, children }: { label: string; children: ReactNode }) {
  return (
    <ul aria-label={label} className="divide-y rounded-lg border bg-surface">
      {children}
    </ul>
  )
}
