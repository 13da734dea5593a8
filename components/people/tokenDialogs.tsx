import { useState } from "react"
import type { ApiToken, Role } from "../../lib/api/client.ts"
import { api } from "../data/api.ts"
import { Field } from "../ui/Field.tsx"
import { Input } from "../ui/Input.tsx"
import { ChangeDialog } from "./ChangeDialog.tsx"
import { GroupPicker } from "./pickers.tsx"
import { RoleField } from "./RoleField.tsx"
import { ShownOnce } from "./ShownOnce.tsx"

export function NewTokenDialog({ onClose }: { onClose: () => void }) {
  const [role, setRole] = useState<Role>("viewer")
  const [groups, setGroups] = useState<ReadonlyArray<string>>([])
  return (
    <ChangeDialog
      title="New API token"
      description="Give it the least role that the program needs. It can answer the questions of its groups."
      confirm="Create token"
      send={(reason, text) => api.createToken({ name: text("name"), role, groups, reason })}
      done={({ token, secret }) => (
        <ShownOnce
          title={`The token ${token.name}`}
          description="A program sends it in the header Authorization, after the word Bearer."
          noun="token"
          secret={secret}
          onClose={onClose}
        />
      )}
      onClose={onClose}
    >
      <Field label="Name" hint="What it does is recorded under this name.">
        {(control) => <Input {...control} name="name" autoComplete="off" autoCapitalize="none" required />}
      </Field>
      <RoleField role={role} onChange={setRole} />
      <GroupPicker chosen={groups} onChange={setGroups} />
    </ChangeDialog>
  )
}

export function RevokeDialog({ token, onClose }: { token: ApiToken; onClose: () => void }) {
  return (
    <ChangeDialog
      title="Revoke this token?"
      description={`Any program that uses ${token.name} loses its access at once. This cannot be undone.`}
      confirm="Revoke"
      danger
      send={(reason) => api.revokeToken(token.id, reason)}
      done="The token is revoked"
      onClose={onClose}
    />
  )
}
