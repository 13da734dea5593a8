import { useState } from "react"
import type { InvitationLink, Role } from "../../lib/api/client.ts"
import { api } from "../data/api.ts"
import { moment } from "../text/time.ts"
import { Field } from "../ui/Field.tsx"
import { Input } from "../ui/Input.tsx"
import { ChangeDialog } from "./ChangeDialog.tsx"
import { GroupPicker } from "./pickers.tsx"
import { RoleField } from "./RoleField.tsx"
import { ShownOnce } from "./ShownOnce.tsx"

export function LinkToSend({ reply, onClose }: { reply: InvitationLink; onClose: () => void }) {
  return (
    <ShownOnce
      title="Send them this link"
      description={`Whoever opens it can set the password of ${reply.person.email}. It works once, until ${moment(reply.expiresAt)}.`}
      noun="link"
      secret={reply.link}
      onClose={onClose}
    />
  )
}

export function InviteDialog({ onClose }: { onClose: () => void }) {
  const [role, setRole] = useState<Role>("approver")
  const [groups, setGroups] = useState<ReadonlyArray<string>>([])
  return (
    <ChangeDialog
      title="Invite someone"
      description="You get a link to pass on, with which they choose a password."
      confirm="Make the link"
      send={(reason, text) => api.invite({ email: text("email"), role, groups, reason })}
      done={(reply) => <LinkToSend reply={reply} onClose={onClose} />}
      onClose={onClose}
    >
      <Field label="Email">
        {(control) => <Input {...control} name="email" type="email" autoComplete="off" required />}
      </Field>
      <RoleField role={role} onChange={setRole} />
      <GroupPicker chosen={groups} onChange={setGroups} />
    </ChangeDialog>
  )
}
