import { useMutation } from "@tanstack/react-query"
import { toast } from "sonner"
import { api } from "../data/api.ts"
import { RequestError } from "../data/RequestError.tsx"
import { Button } from "../ui/Button.tsx"
import { Section } from "../ui/Card.tsx"
import { PasswordField } from "./PasswordField.tsx"

export function ChangePassword({ email }: { email: string | undefined }) {
  const change = useMutation({
    mutationFn: (form: HTMLFormElement) => {
      const data = new FormData(form)
      return api.changePassword(data.get("current") as string, data.get("password") as string)
    },
    onSuccess: (_, form) => {
      form.reset()
      toast.success("Your password is changed")
    }
  })
  return (
    <Section title="Change your password">
      <p className="text-muted">This signs you out on your other devices.</p>
      <form
        method="post"
        className="max-w-sm space-y-4"
        onSubmit={(event) => {
          event.preventDefault()
          change.mutate(event.currentTarget)
        }}
      >
        <input hidden readOnly autoComplete="username" value={email ?? ""} />
        <PasswordField label="Current password" name="current" />
        <PasswordField label="New password" name="password" isNew />
        <RequestError title="The password was not changed" error={change.error} />
        <Button type="submit" variant="primary" busy={change.isPending}>
          Change password
        </Button>
      </form>
    </Section>
  )
}
