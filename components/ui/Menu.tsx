import { Check, type LucideIcon } from "lucide-react"
import { DropdownMenu } from "radix-ui"
import type { ReactNode } from "react"

const item = "flex cursor-pointer gap-2 rounded-md px-2 py-1.5 outline-none data-highlighted:bg-sunken"
const icon = "mt-0.75 size-3.5 shrink-0 text-muted"

interface MenuProps {
  trigger: ReactNode
  align?: "start" | "end"
  children: ReactNode
}

export function Menu({ trigger, align = "end", children }: MenuProps) {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>{trigger}</DropdownMenu.Trigger>
      <DropdownMenu.Content
        align={align}
        sideOffset={6}
        collisionPadding={8}
        className="z-30 max-w-72 min-w-52 rounded-lg border bg-surface p-1 shadow-lg outline-none"
      >
        {children}
      </DropdownMenu.Content>
    </DropdownMenu.Root>
  )
}

interface ItemProps {
  icon: LucideIcon
  label: string
  /** Why the item cannot be chosen. */
  unavailable?: string | undefined
  onSelect: () => void
}

export function MenuItem({ icon: Icon, label, unavailable, onSelect }: ItemProps) {
  return (
    <DropdownMenu.Item
      disabled={unavailable !== undefined}
      onSelect={onSelect}
      className={`${item} data-disabled:cursor-default data-disabled:text-muted`}
    >
      <Icon className={icon} />
      <span>
        {label}
        {unavailable && <span className="block text-xs">{unavailable}</span>}
      </span>
    </DropdownMenu.Item>
  )
}

interface ChoiceProps<Value> {
  label: string
  value: Value
  options: ReadonlyArray<{ value: Value; label: string; icon: LucideIcon }>
  onChange: (value: Value) => void
}

export function MenuChoice<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>) {
  return (
    <DropdownMenu.RadioGroup value={value} aria-label={label}>
      {options.map((option) => (
        <DropdownMenu.RadioItem
          key={option.value}
          value={option.value}
          onSelect={() => onChange(option.value)}
          className={item}
        >
          <option.icon className={icon} />
          {option.label}
          <DropdownMenu.ItemIndicator className="ml-auto">
            <Check className={icon} />
          </DropdownMenu.ItemIndicator>
        </DropdownMenu.RadioItem>
      ))}
    </DropdownMenu.RadioGroup>
  )
}

interface CheckProps {
  icon: LucideIcon
  label: string
  checked: boolean
  onChange: (checked: boolean) => void
}

/** Leaves the menu open, so that several can be ticked. */
export function MenuCheck({ icon: Icon, label, checked, onChange }: CheckProps) {
  return (
    <DropdownMenu.CheckboxItem
      checked={checked}
      onCheckedChange={onChange}
      onSelect={(event) => event.preventDefault()}
      className={item}
    >
      <Icon className={icon} />
      {label}
      <DropdownMenu.ItemIndicator className="ml-auto">
        <Check className={icon} />
      </DropdownMenu.ItemIndicator>
    </DropdownMenu.CheckboxItem>
  )
}

export function MenuDownload({ icon: Icon, label, href }: { icon: LucideIcon; label: string; href: string }) {
  return (
    <DropdownMenu.Item asChild className={item}>
      <a href={href} download>
        <Icon className={icon} />
        {label}
      </a>
    </DropdownMenu.Item>
  )
}

export function MenuSeparator() {
  return <DropdownMenu.Separator className="-mx-1 my-1 border-t" />
}
