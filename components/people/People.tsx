"use client"

import { useQuery } from "@tanstack/react-query"
import { UserRoundPlus } from "lucide-react"
import { useState } from "react"
import type { Person } from "../../lib/api/client.ts"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { Button } from "../ui/Button.tsx"
import { SearchInput } from "../ui/Input.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { Groups } from "./Groups.tsx"
import { InviteDialog } from "./InviteDialog.tsx"
import { PersonRow } from "./PersonRow.tsx"
import { Rows } from "./Row.tsx"

const searchAbove = 8

function PeopleList({ people }: { people: ReadonlyArray<Person> }) {
  const me = useQuery(queries.me()).data
  const [search, setSearch] = useState("")
  const shown = people.filter(({ email, role, groups }) =>
    [email, role, ...groups].some((word) => word.toLowerCase().includes(search.trim().toLowerCase()))
  )
  return (
    <>
      {(people.length > searchAbove || search !== "") && (
        <SearchInput
          aria-label="Search by email, role or group"
          placeholder="Search by email, role or group"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      )}
      <Rows label="People">
        {shown.map((person) => (
          <PersonRow key={person.id} person={person} isMe={person.email === me?.email} />
        ))}
        {shown.length === 0 && (
          <li className="px-4 py-3 text-muted">{search ? "Nobody matches." : "Nobody has been invited yet."}</li>
        )}
      </Rows>
    </>
  )
}

export function People() {
  const [isInviting, setInviting] = useState(false)
  const invite = (
    <Button variant="primary" icon={UserRoundPlus} onClick={() => setInviting(true)}>
      Invite someone
    </Button>
  )
  return (
    <Page narrow>
      <PageHeader title="People" actions={invite}>
        Only those who are invited can sign in
      </PageHeader>
      <Loaded query={useQuery(queries.people())} what="the people">
        {({ items }) => <PeopleList people={items} />}
      </Loaded>
      <Groups />
      {isInviting && <InviteDialog onClose={() => setInviting(false)} />}
    </Page>
  )
}
