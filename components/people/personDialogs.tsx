import { useState } from "react"
import type { Person } from "../../lib/api/client.ts"
import { api } from "../data/api.ts"
import { ChangeDialog } from "./ChangeDialog.tsx"
import { LinkToSend } from "./InviteDialog.tsx"
import { difference, GroupPicker } from "./pickers.tsx"
import { RoleField } from "./RoleField.tsx"

interface Props {
  person: Person
  onClose: () => void
}

export function RoleDialog({ person, onClose }: Props) {
  const [role, setRole] = useState(person.role)
  return (
    <ChangeDialog
      title="Change role"
      description={`This applies to ${person.email} at once. Their API tokens that could then do more than they can are revoked.`}
      confirm="Change role"
      send={(reason) => api.setRole(person.id, role, reason)}
      done="The role is changed"
      onClose={onClose}
    >
      <RoleField role={role} onChange={setRole} />
    </ChangeDialog>
  )
}

export function GroupsDialog({ person, onClose }: Props) {
  const [before] = useState(person.groups)
  const [groups, setGroups] = useState(before)
  const send = async (reason: string | undefined) => {
    const { add, remove } = difference(before, groups)
    for (const { id, name } of (await api.listGroups()).items) {
      if (add.includes(name)) await api.changeMembers(id, { add: [person.email], reason })
      if (remove.includes(name)) await api.changeMembers(id, { remove: [person.email], reason })
    }
  }
  return (
    <ChangeDialog
      title="Change groups"
      description={`${person.email} can answer the questions that are assigned to these groups.`}
      confirm="Save"
      send={send}
      done="The groups are changed"
      onClose={onClose}
    >
      <GroupPicker chosen={groups} onChange={setGroups} />
    </ChangeDialog>
  )
}

export function NewLinkDialog({ person, onClose }: Props) {
  return (
    <ChangeDialog
      title="Make a new link"
      description={`With it ${person.email} can set a new password. Any earlier link stops working.`}
      confirm="Make the link"
      send={(reason) => api.renewLink(person.id, reason)}
      done={(reply) => <LinkToSend reply={reply} onClose={onClose} />}
      onClose={onClose}
    />
  )
}

export function RemoveDialog({ person, onClose }: Props) {
  return (
    <ChangeDialog
      title="Remove this person?"
      description={`${person.email} is signed out at once, and their API tokens are revoked. Their answers stay on record.`}
      confirm="Remove"
      danger
      send={(reason) => api.removePerson(person.id, reason)}
      done="Removed"
      onClose={onClose}
    />
  )
}
