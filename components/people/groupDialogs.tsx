import { useState } from "react"
import type { Group } from "../../lib/api/client.ts"
import { api } from "../data/api.ts"
import { Field } from "../ui/Field.tsx"
import { Input } from "../ui/Input.tsx"
import { ChangeDialog } from "./ChangeDialog.tsx"
import { difference, MemberPicker } from "./pickers.tsx"

interface Props {
  group: Group
  onClose: () => void
}

export function NewGroupDialog({ onClose }: Pick<Props, "onClose">) {
  const [members, setMembers] = useState<ReadonlyArray<string>>([])
  return (
    <ChangeDialog
      title="New group"
      description="Any one member can answer a question that is assigned to the group."
      confirm="Create group"
      send={(reason, text) => api.createGroup(text("name"), members, reason)}
      done="The group is created"
      onClose={onClose}
    >
      <Field label="Name" hint="As flows write it in assignees, such as finance.">
        {(control) => <Input {...control} name="name" autoComplete="off" autoCapitalize="none" required />}
      </Field>
      <MemberPicker chosen={members} onChange={setMembers} />
    </ChangeDialog>
  )
}

export function MembersDialog({ group, onClose }: Props) {
  const [before] = useState(group.members)
  const [members, setMembers] = useState(before)
  return (
    <ChangeDialog
      title="Change members"
      description={`They can answer the questions that are assigned to ${group.name}, open ones too.`}
      confirm="Save"
      send={(reason) => api.changeMembers(group.id, { ...difference(before, members), reason })}
      done="The members are changed"
      onClose={onClose}
    >
      <MemberPicker chosen={members} onChange={setMembers} />
    </ChangeDialog>
  )
}

export function RemoveGroupDialog({ group, onClose }: Props) {
  return (
    <ChangeDialog
      title="Remove this group?"
      description={`Nobody can answer a question that is assigned only to ${group.name} until it is reassigned.`}
      confirm="Remove"
      danger
      send={(reason) => api.removeGroup(group.id, reason)}
      done="Removed"
      onClose={onClose}
    />
  )
}
