import { useQuery } from "@tanstack/react-query"
import { useState } from "react"
import type { Task } from "../../lib/api/client.ts"
import { api } from "../data/api.ts"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { CommandDialog } from "../run/commands/CommandDialog.tsx"
import { ReasonField, reasonIn } from "../run/commands/ReasonField.tsx"
import { useCommand } from "../run/commands/useCommand.ts"
import { CheckList } from "../ui/CheckList.tsx"

export function ReassignDialog({ task, onClose }: { task: Task; onClose: () => void }) {
  const [chosen, setChosen] = useState<ReadonlyArray<string>>(() => task.assignees.map(({ name }) => name))
  const reassign = useCommand((why: string) => api.reassign(task.id, chosen, why || undefined), "Reassigned", onClose)
  return (
    <CommandDialog
      title="Reassign this question"
      description="Only those you tick can answer it. With nobody ticked, any operator or admin can."
      confirm="Reassign"
      command={reassign}
      onSubmit={(form) => reassign.mutate(reasonIn(form))}
      onClose={onClose}
    >
      <Loaded query={useQuery(queries.assignees())} what="the people and groups">
        {({ items }) => (
          <CheckList
            label="People and groups"
            empty="There are no people or groups yet."
            options={[...new Map([...task.assignees, ...items].map((one) => [one.name, one])).values()].map(
              ({ name, kind, problem }) => ({ name, note: problem ?? (kind === "group" ? "Group" : undefined) })
            )}
            chosen={chosen}
            onChange={setChosen}
          />
        )}
      </Loaded>
      <ReasonField />
    </CommandDialog>
  )
}
