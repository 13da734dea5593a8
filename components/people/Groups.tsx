import { useQuery } from "@tanstack/react-query"
import { Plus, Trash2, Users } from "lucide-react"
import { useState } from "react"
import type { Group } from "../../lib/api/client.ts"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { Button } from "../ui/Button.tsx"
import { MenuItem } from "../ui/Menu.tsx"
import { MembersDialog, NewGroupDialog, RemoveGroupDialog } from "./groupDialogs.tsx"
import { Row, RowMenu, Rows } from "./Row.tsx"

function GroupRow({ group }: { group: Group }) {
  const [change, setChange] = useState<"members" | "remove">()
  const close = () => setChange(undefined)
  const members = [...group.members, ...group.tokens.map((name) => `the token ${name}`)]
  return (
    <Row name={group.name} detail={members.join(", ") || "No members"}>
      <RowMenu name={group.name}>
        <MenuItem icon={Users} label="Change members" onSelect={() => setChange("members")} />
        <MenuItem icon={Trash2} label="Remove" onSelect={() => setChange("remove")} />
      </RowMenu>
      {change === "members" && <MembersDialog group={group} onClose={close} />}
      {change === "remove" && <RemoveGroupDialog group={group} onClose={close} />}
    </Row>
  )
}

export function Groups() {
  const [isCreating, setCreating] = useState(false)
  return (
    <section className="space-y-3 pt-4">
      <div className="flex items-center justify-between gap-4">
        <div>
          <h2 className="text-lg font-semibold">Groups</h2>
          <p className="text-muted">A question can be assigned to a group by its name.</p>
        </div>
        <Button icon={Plus} onClick={() => setCreating(true)}>
          New group
        </Button>
      </div>
      <Loaded query={useQuery(queries.groups())} what="the groups">
        {({ items }) =>
          items.length > 0 && (
            <Rows label="Groups">
              {items.map((group) => (
                <GroupRow key={group.id} group={group} />
              ))}
            </Rows>
          )
        }
      </Loaded>
      {isCreating && <NewGroupDialog onClose={() => setCreating(false)} />}
    </section>
  )
}
