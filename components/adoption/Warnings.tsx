import { CircleAlert, CircleCheck, ShieldAlert, Shuffle, Undo2 } from "lucide-react"
import type { AdoptionPreview } from "../../lib/api/client.ts"
import { named, quoted } from "../run/preview/words.ts"
import { count } from "../text/words.ts"
import { Notice } from "../ui/Notice.tsx"

/** What stands in the way of adopting, or should give a person pause. */
export function Warnings({
  preview: { misfit, obstacle, wouldFail, forgottenJoins, droppedUndos }
}: {
  preview: AdoptionPreview
}) {
  if (obstacle?.code === "plan_fits") {
    return misfit === undefined ? (
      <Notice tone="good" icon={CircleCheck} title="There is nothing to adopt">
        <p>The run fits the code that is loaded, and goes on by itself.</p>
      </Notice>
    ) : (
      <Notice tone="held" icon={ShieldAlert} title="The plan fits the run">
        <p>The run was held because: {misfit}</p>
        <p className="text-muted">
          If the code has been mended since, resume the run. If the change is inside a step that has not finished, you
          can leave that step behind, and it starts again from its beginning.
        </p>
      </Notice>
    )
  }
  return (
    <>
      {obstacle && (
        <Notice tone="bad" icon={CircleAlert} title="The new plan cannot be adopted">
          <p>{obstacle.message}</p>
        </Notice>
      )}
      {wouldFail && (
        <Notice tone="bad" icon={CircleAlert} title="The run would fail">
          <p>
            With the results that it keeps, the new plan ends in a failure. Mend the code first if that is not meant.
          </p>
        </Notice>
      )}
      {droppedUndos.length > 0 && (
        <Notice tone="waiting" icon={Undo2} title={`${named(droppedUndos.map(quoted))} would no longer be undone`}>
          <p>
            The work is done, and the new plan has no undo for it. If the run then fails or is cancelled, it stays done.
          </p>
        </Notice>
      )}
      {forgottenJoins.length > 0 && (
        <Notice
          tone="waiting"
          icon={Shuffle}
          title={`The winner of ${count(forgottenJoins.length, "race")} is forgotten`}
        >
          <p>The new plan has no race with the same winner. A member that had lost may run now.</p>
        </Notice>
      )}
    </>
  )
}
