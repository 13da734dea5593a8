import { Tabs as Primitive } from "radix-ui"
import type { ReactNode } from "react"

interface Props<Value> {
  label: string
  value: Value
  tabs: ReadonlyArray<{ value: Value; label: string }>
  onChange: (value: Value) => void
  /** The content of the current tab. */
  children: ReactNode
}

export function Tabs<Value extends string>({ label, value, tabs, onChange, children }: Props<Value>) {
  return (
    <Primitive.Root value={value} onValueChange={(next) => onChange(next as Value)} activationMode="manual">
      <Primitive.List aria-label={label} className="mb-4 inline-flex rounded-md bg-sunken p-0.5">
        {tabs.map((tab) => (
          <Primitive.Trigger
            key={tab.value}
            value={tab.value}
            className="h-7 rounded px-3 text-xs font-medium text-muted aria-selected:bg-surface aria-selected:text-ink aria-selected:shadow-xs"
          >
            {tab.label}
          </Primitive.Trigger>
        ))}
      </Primitive.List>
      <Primitive.Content value={value} tabIndex={-1} className="outline-none">
        {children}
      </Primitive.Content>
    </Primitive.Root>
  )
}
