import type { UseMutationResult } from "@tanstack/react-query"
import type { SubmitEvent } from "react"
import type { Credentials } from "../../lib/api/client.ts"
import { RequestError } from "../data/RequestError.tsx"
import { Button } from "../ui/Button.tsx"
import { Field } from "../ui/Field.tsx"
import { Input } from "../ui/Input.tsx"
import { PasswordField } from "./PasswordField.tsx"

interface Props {
  purpose: "sign-in" | "set"
  /** An address that is already decided. It is still a field, so that a password manager saves it. */
  email?: string
  send: UseMutationResult<unknown, Error, Credentials>
}

export function CredentialsForm({ purpose, email, send }: Props) {
  const setting = purpose === "set"
  const submit = (event: SubmitEvent<HTMLFormElement>) => {
    event.preventDefault()
    const data = new FormData(event.currentTarget)
    send.mutate({ email: data.get("email") as string, password: data.get("password") as string })
  }
  return (
    // POST keeps the password out of the address if the form is sent before its script has loaded.
    <form method="post" onSubmit={submit} className="space-y-4">
      <Field label="Email">
        {(control) => (
          <Input
            {...control}
            name="email"
            type="email"
            autoComplete="username"
            className="read-only:bg-sunken"
            defaultValue={email}
            readOnly={email !== undefined}
            required
          />
        )}
      </Field>
      <PasswordField label="Password" name="password" isNew={setting} />
      <RequestError title={setting ? "The password was not set" : "Could not sign in"} error={send.error} />
      <Button type="submit" variant="primary" size="lg" busy={send.isPending} className="w-full">
        {setting ? "Set password" : "Sign in"}
      </Button>
    </form>
  )
}
