import type { ReactNode } from "react"
import { Button } from "./Button.tsx"
import { Dialog } from "./Dialog.tsx"

interface Props {
  title: string
  description: string
  confirm: string
  wide?: boolean
  danger?: boolean
  busy?: boolean
  disabled?: boolean
  onSubmit: (form: HTMLFormElement) => void
  onClose: () => void
  children?: ReactNode
}

export function FormDialog({ confirm, danger, busy, disabled, onSubmit, children, ...dialog }: Props) {
  return (
    <Dialog {...dialog}>
      <form
        className="space-y-4"
        onSubmit={(event) => {
          event.preventDefault()
          onSubmit(event.currentTarget)
        }}
      >
        {children}
        <div className="flex flex-wrap justify-end gap-2 pt-1">
          <Button onClick={dialog.onClose}>Go back</Button>
          <Button type="submit" variant={danger ? "danger" : "primary"} busy={busy} disabled={disabled}>
            {confirm}
          </Button>
        </div>
      </form>
    </Dialog>
  )
}
