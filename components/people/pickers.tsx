import { useQuery } from "@tanstack/react-query"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { CheckList } from "../ui/CheckList.tsx"

interface Props {
  chosen: ReadonlyArray<string>
  onChange: (chosen: ReadonlyArray<string>) => void
}

export function GroupPicker(props: Props) {
  return (
    <Loaded query={useQuery(queries.groups())} what="the groups">
      {({ items }) => <CheckList {...props} label="Groups" empty="There are no groups yet." options={items} />}
    </Loaded>
  )
}

export function MemberPicker(props: Props) {
  return (
    <Loaded query={useQuery(queries.people())} what="the people">
      {({ items }) => (
        <CheckList
          {...props}
          label="Members"
          empty="Nobody has been invited yet."
          options={items.map(({ email, role }) => ({
            name: email,
            note: role === "viewer" ? "A viewer cannot answer" : undefined
          }))}
        />
      )}
    </Loaded>
  )
}

/** What was ticked and unticked. Sending only this leaves another admin's changes alone. */
export const difference = (before: ReadonlyArray<string>, after: ReadonlyArray<string>) => ({
  add: after.filter((name) => !before.includes(name)),
  remove: before.filter((name) => !after.includes(name))
})
