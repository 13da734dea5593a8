import { CircleAlert } from "lucide-react"
import { type ReactNode, useId } from "react"

/** What ties a control to its label, hint and error. */
export interface ControlProps {
  id: string
  "aria-labelledby": string
  "aria-describedby": string
  "aria-invalid": boolean
}

interface Props {
  label: string
  optional?: boolean
  hint?: ReactNode
  error?: string | undefined
  aside?: ReactNode
  children: (control: ControlProps) => ReactNode
}

export function Field({ label, optional, hint, error, aside, children }: Props) {
  const id = useId()
  return (
    <div className="min-w-0 space-y-1.5">
      <div className="flex items-center gap-2">
        <label id={`${id}-label`} htmlFor={id} className="min-w-0 font-medium wrap-anywhere">
          {label}
        </label>
        {optional && <span className="text-xs text-muted">Optional</span>}
        <div className="-my-1 ml-auto flex">{aside}</div>
      </div>
      {children({
        id,
        "aria-labelledby": `${id}-label`,
        "aria-describedby": `${id}-notes`,
        "aria-invalid": error !== undefined
      })}
      <div id={`${id}-notes`} className="space-y-1 text-xs wrap-anywhere empty:hidden">
        {error !== undefined && (
          <p role="alert" className="flex gap-1 font-medium text-bad">
            <CircleAlert className="mt-px size-3.5 shrink-0" />
            {error}
          </p>
        )}
        {hint && <p className="text-muted">{hint}</p>}
      </div>
    </div>
  )
}
