import { clsx } from "clsx"
import { LoaderCircle, type LucideIcon } from "lucide-react"
import Link from "next/link"
import type { ComponentProps } from "react"

const variants = {
  primary: "border-transparent bg-ink text-on-solid hover:bg-ink/85",
  secondary: "border-line-strong bg-surface shadow-xs hover:bg-sunken",
  danger: "border-transparent bg-bad text-on-solid hover:bg-bad/90",
  ghost: "border-transparent text-muted hover:bg-sunken hover:text-ink"
}

const sizes = {
  sm: "h-7 px-2 text-xs",
  md: "h-9 px-3 md:h-8",
  lg: "h-11 px-5 text-base md:h-10",
  icon: "size-8"
}

interface Look {
  variant?: keyof typeof variants
  size?: keyof typeof sizes
  icon?: LucideIcon
  className?: string | undefined
}

const classes = ({ variant = "secondary", size = "md", className }: Look) =>
  clsx(
    "inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md border font-medium whitespace-nowrap",
    "disabled:pointer-events-none disabled:opacity-50 [&>svg]:size-3.5 [&>svg]:shrink-0",
    variants[variant],
    sizes[size],
    className
  )

export function Button(props: Look & ComponentProps<"button"> & { busy?: boolean }) {
  const { variant, size, icon: Icon, className, busy, disabled, children, ...rest } = props
  return (
    <button type="button" className={classes({ variant, size, className })} disabled={disabled || busy} {...rest}>
      {busy ? <LoaderCircle className="motion-safe:animate-spin" /> : Icon && <Icon />}
      {children}
    </button>
  )
}

export function ButtonLink(props: Look & ComponentProps<typeof Link>) {
  const { variant, size, icon: Icon, className, children, ...rest } = props
  return (
    <Link className={classes({ variant, size, className })} {...rest}>
      {Icon && <Icon />}
      {children}
    </Link>
  )
}
