import { Link2, Link2Off, Mail, Shield, UserRoundX, Users } from "lucide-react"
import { useState } from "react"
import type { Person } from "../../lib/api/client.ts"
import { sentence } from "../text/words.ts"
import { Badge } from "../ui/Badge.tsx"
import { MenuItem } from "../ui/Menu.tsx"
import { useMinute } from "../ui/useNow.ts"
import { GroupsDialog, NewLinkDialog, RemoveDialog, RoleDialog } from "./personDialogs.tsx"
import { Row, RowMenu } from "./Row.tsx"

const changes = [
  { label: "Change role", icon: Shield, Dialog: RoleDialog },
  { label: "Change groups", icon: Users, Dialog: GroupsDialog },
  { label: "Make a new link", icon: Link2, Dialog: NewLinkDialog },
  { label: "Remove", icon: UserRoundX, Dialog: RemoveDialog }
]

function Invited({ until = 0 }: { until: number | undefined }) {
  return until > useMinute() ? (
    <Badge icon={Mail} label="Invited" tone="waiting" />
  ) : (
    <Badge icon={Link2Off} label="Link expired" tone="bad" />
  )
}

export function PersonRow({ person, isMe }: { person: Person; isMe: boolean }) {
  const [change, setChange] = useState<(typeof changes)[number]>()
  const { email, role, groups, state, linkExpiresAt } = person
  return (
    <Row
      name={isMe ? `${email} (you)` : email}
      badge={state === "invited" && <Invited until={linkExpiresAt} />}
      detail={[sentence(role), groups.join(", ")].filter(Boolean).join(" · ")}
    >
      <RowMenu name={email}>
        {changes.map((one) => (
          <MenuItem key={one.label} icon={one.icon} label={one.label} onSelect={() => setChange(one)} />
        ))}
      </RowMenu>
      {change && <change.Dialog person={person} onClose={() => setChange(undefined)} />}
    </Row>
  )
}
