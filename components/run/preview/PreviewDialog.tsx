import { GitCompareArrows } from "lucide-react"
import { useMemo } from "react"
import type { CommandPreview, Run } from "../../../lib/api/client.ts"
import { RequestError } from "../../data/RequestError.tsx"
import { ButtonLink } from "../../ui/Button.tsx"
import { Skeleton } from "../../ui/Skeleton.tsx"
import { urls } from "../../urls.ts"
import { CommandDialog, type CommandProps } from "../commands/CommandDialog.tsx"
import { ReasonField, reasonIn } from "../commands/ReasonField.tsx"
import { useCommand } from "../commands/useCommand.ts"
import { WhichRun } from "../commands/WhichRun.tsx"
import { UndoList } from "../UndoList.tsx"
import { MarkedGraph } from "./MarkedGraph.tsx"
import { marksOf } from "./marks.ts"
import { usePreview } from "./usePreview.ts"
import { Warnings } from "./Warnings.tsx"
import { remarksOf, summaryOf } from "./words.ts"

function Effects({ run, preview }: { run: Run; preview: CommandPreview }) {
  const marks = useMemo(() => marksOf(preview), [preview])
  return (
    <>
      <output aria-label="What would happen" className="block wrap-anywhere">
        {[summaryOf(preview), ...remarksOf(preview)].join(" ")}
      </output>
      {preview.cause === "plan_changed" && (
        <ButtonLink icon={GitCompareArrows} href={urls.adopt(run.id)} prefetch={false}>
          Review the new plan
        </ButtonLink>
      )}
      <Warnings {...preview} />
      <UndoList title="These undos then run, in this order" undos={preview.undos} />
      {preview.graph.nodes.length > 0 && <MarkedGraph run={run} graph={preview.graph} marks={marks} />}
    </>
  )
}

interface Props extends CommandProps {
  title: string
  confirm: string
  done: string
  /** Tells this preview from the run's others. */
  about: string
  load: (signal: AbortSignal) => Promise<CommandPreview>
  send: (reason: string | undefined, state: string | undefined) => Promise<unknown>
}

/** Shows what a command would do, and gives it only for as long as that holds. */
export function PreviewDialog({ run, about, load, send, done, ...dialog }: Props) {
  const preview = usePreview([run.id, about], load)
  const give = useCommand((reason: string) => send(reason || undefined, preview.data?.state), done, dialog.onClose)
  const shown = preview.error ? undefined : preview.data
  return (
    <CommandDialog
      {...dialog}
      wide
      description="This is what would happen if each step succeeds."
      command={{ isPending: give.isPending || preview.isFetching, error: give.error }}
      disabled={!shown || shown.outcome === "refused"}
      onSubmit={(form) => give.mutate(reasonIn(form), { onError: () => void preview.refetch() })}
    >
      <WhichRun run={run} />
      {shown && <Effects run={run} preview={shown} />}
      {preview.isPending && <Skeleton rows={4} />}
      <RequestError title="There is no preview" error={preview.error} />
      <ReasonField />
    </CommandDialog>
  )
}
