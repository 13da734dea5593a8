import type { ComponentProps } from "react"
import type { Run } from "../../../lib/api/client.ts"
import { RequestError } from "../../data/RequestError.tsx"
import { FormDialog } from "../../ui/FormDialog.tsx"

export interface CommandProps {
  run: Run
  onClose: () => void
}

interface Props extends Omit<ComponentProps<typeof FormDialog>, "busy"> {
  command: { isPending: boolean; error: Error | null }
}

export function CommandDialog({ command, children, ...dialog }: Props) {
  return (
    <FormDialog {...dialog} busy={command.isPending}>
      {children}
      <RequestError title="That was refused" error={command.error} />
    </FormDialog>
  )
}
