import type { ReactNode } from "react"
import type { Run } from "../../../lib/api/client.ts"
import { RequestError } from "../../data/RequestError.tsx"
import { Button } from "../../ui/Button.tsx"
import { Dialog } from "../../ui/Dialog.tsx"

export interface CommandProps {
  run: Run
  onClose: () => void
}

interface Props {
  title: string
  description: string
  confirm: string
  danger?: boolean
  command: { isPending: boolean; error: Error | null }
  onSubmit: (form: HTMLFormElement) => void
  onClose: () => void
  children?: ReactNode
}

export function CommandDialog({ confirm, danger, command, onSubmit, children, ...dialog }: Props) {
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
        <RequestError title="That was refused" error={command.error} />
        <div className="flex justify-end gap-2 pt-1">
          <Button onClick={dialog.onClose}>Go back</Button>
          <Button type="submit" variant={danger ? "danger" : "primary"} busy={command.isPending}>
            {confirm}
          </Button>
        </div>
      </form>
    </Dialog>
  )
}
