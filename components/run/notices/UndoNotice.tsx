import { Undo2 } from "lucide-react"
import { useState } from "react"
import type { Run, RunUndoing } from "../../../lib/api/client.ts"
import { actionName, sentence } from "../../text/words.ts"
import { Button } from "../../ui/Button.tsx"
import { Notice } from "../../ui/Notice.tsx"
import { ResumeDialog } from "../commands/ResumeDialog.tsx"
import { SkipUndoDialog } from "../commands/SkipUndoDialog.tsx"
import { undoName } from "../undoWords.ts"
import { ShowStep } from "./ShowStep.tsx"

const whyOf = ({ failure }: Run, { endsAs, error }: RunUndoing) => {
  if (endsAs === "cancelled") return "The run was cancelled."
  const where = failure?.action === undefined ? "" : ` at “${actionName(failure.action)}”`
  return `The run failed${where}${error ? `: ${error}` : "."}`
}

/** Says that a run is undoing its work, and offers the ways on if an undo holds it. */
export function UndoNotice({ run, undoing }: { run: Run; undoing: RunUndoing }) {
  const [open, setOpen] = useState<"retry" | "skip">()
  const close = () => setOpen(undefined)
  const { current, endsAs } = undoing
  const failed = run.quarantine?.causes.find(({ cause }) => cause === "undo_failed")
  const isStuck = run.status === "quarantined" || run.waitReason === "not_registered"
  return (
    <>
      <Notice
        tone={failed ? "bad" : "active"}
        icon={Undo2}
        title={failed && current ? `${sentence(undoName(current))} has failed` : "This run is undoing its work"}
        action={
          <div className="flex flex-wrap gap-2 empty:hidden">
            <ShowStep run={run} node={run.waits.find(({ reason }) => reason === "failure")?.node} />
            {failed && run.commands.resume.available && <Button onClick={() => setOpen("retry")}>Try it again</Button>}
            {isStuck && run.commands.skipUndo.available && (
              <Button onClick={() => setOpen("skip")}>Mark as dealt with</Button>
            )}
          </div>
        }
      >
        {failed && <p className="whitespace-pre-wrap">{failed.message.replace(/^.*? has failed\. ?/, "")}</p>}
        {!failed && current && <p>It has come to {undoName(current)}.</p>}
        {run.commands.interrupt.available && (
          <p>A resume runs the undos that its record shows. A cancel runs none, and leaves them to a person.</p>
        )}
        <p className="text-muted">{whyOf(run, undoing)}</p>
        <p className="text-muted">
          {failed && "Try the undo again, or deal with it by hand and say so. "}
          The run ends as {endsAs} after its last undo.
        </p>
      </Notice>
      {open === "retry" && <ResumeDialog run={run} onClose={close} />}
      {open === "skip" && current && <SkipUndoDialog run={run} undo={current} onClose={close} />}
    </>
  )
}
