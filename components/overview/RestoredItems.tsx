import { useQuery } from "@tanstack/react-query"
import { ShieldAlert } from "lucide-react"
import { useState } from "react"
import { api } from "../data/api.ts"
import { queries } from "../data/queries.ts"
import { useMay } from "../data/useMay.ts"
import { ChangeDialog } from "../people/ChangeDialog.tsx"
import { Button } from "../ui/Button.tsx"
import { Notice } from "../ui/Notice.tsx"

const decisions = {
  release: {
    verb: "Release",
    description: "Workers handle them now. Any that was handled after the backup is handled a second time.",
    done: "The items were released.",
    send: api.releaseRestoredItems
  },
  drop: {
    verb: "Drop",
    description: "No worker will handle them. This cannot be taken back.",
    done: "The items were dropped.",
    send: api.dropRestoredItems
  }
}

function HeldQueue({ queue, count }: { queue: string; count: number }) {
  const [chosen, choose] = useState<keyof typeof decisions>()
  const decision = chosen && decisions[chosen]
  const items = `${count.toLocaleString("en")} ${count === 1 ? "item" : "items"} of the queue “${queue}”`
  const buttons = (
    <div className="flex gap-2">
      <Button onClick={() => choose("release")}>Release</Button>
      <Button onClick={() => choose("drop")}>Drop</Button>
    </div>
  )
  return (
    <Notice tone="held" icon={ShieldAlert} title={`On hold: ${items}`} action={useMay().operate && buttons}>
      <p>The database was restored, and what waited in this queue may have been handled after the backup.</p>
      {decision && (
        <ChangeDialog
          title={`${decision.verb} ${items}?`}
          description={decision.description}
          confirm={decision.verb}
          danger={chosen === "drop"}
          send={(reason) => decision.send({ queue, reason })}
          done={decision.done}
          onClose={() => choose(undefined)}
        />
      )}
    </Notice>
  )
}

/** The queue items that a restore has put on hold, and that no run's resume would let go. */
export function RestoredItems() {
  return useQuery(queries.restoredItems()).data?.items.map((held) => <HeldQueue key={held.queue} {...held} />)
}
