import { clsx } from "clsx"
import { Switch as Primitive } from "radix-ui"

interface Props {
  label: string
  checked: boolean
  onChange: (checked: boolean) => void
  className?: string
}

export function Switch({ label, checked, onChange, className }: Props) {
  return (
    <Primitive.Root
      checked={checked}
      onCheckedChange={onChange}
      className={clsx(
        "group flex h-8 shrink-0 items-center gap-2 rounded-md text-xs font-medium text-muted hover:text-ink",
        className
      )}
    >
      <span className="flex h-4 w-7 rounded-full bg-line-strong p-0.5 group-aria-checked:bg-accent">
        <Primitive.Thumb className="size-3 rounded-full bg-surface group-aria-checked:translate-x-3 motion-safe:transition-transform" />
      </span>
      {label}
    </Primitive.Root>
  )
}
