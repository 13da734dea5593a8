import { useMutation, useQueryClient } from "@tanstack/react-query"
import type { ReactNode } from "react"
import { toast } from "sonner"
import { CommandDialog } from "../run/commands/CommandDialog.tsx"
import { Field } from "../ui/Field.tsx"
import { Input } from "../ui/Input.tsx"

interface Props<Reply> {
  title: string
  description: string
  confirm: string
  danger?: boolean
  send: (reason: string | undefined, text: (field: string) => string) => Promise<Reply>
  /** What to say once it is done, or a dialog that shows the reply. */
  done: string | ((reply: Reply) => ReactNode)
  onClose: () => void
  children?: ReactNode
}

/** Asks for a change that goes into the audit log, with a reason. */
export function ChangeDialog<Reply>({ send, done, children, ...dialog }: Props<Reply>) {
  const client = useQueryClient()
  const change = useMutation({
    mutationFn: (data: FormData) => {
      const text = (field: string) => (data.get(field) as string).trim()
      return send(text("reason") || undefined, text)
    },
    onSuccess: () => {
      if (typeof done !== "string") return
      toast.success(done)
      dialog.onClose()
    },
    onSettled: () => void client.invalidateQueries(),
    // A reply may hold a secret, which must go with the dialog.
    gcTime: 0
  })
  if (change.isSuccess && typeof done !== "string") return done(change.data)
  return (
    <CommandDialog {...dialog} command={change} onSubmit={(form) => change.mutate(new FormData(form))}>
      {children}
      <Field label="Reason" optional hint="Recorded with your name.">
        {(control) => <Input {...control} name="reason" maxLength={2000} autoComplete="off" />}
      </Field>
    </CommandDialog>
  )
}
