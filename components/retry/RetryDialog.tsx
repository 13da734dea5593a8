import { useRouter } from "next/navigation"
import { useState } from "react"
import type { Place } from "../../lib/api/client.ts"
import { api } from "../data/api.ts"
import { RequestError } from "../data/RequestError.tsx"
import { CommandDialog, type CommandProps } from "../run/commands/CommandDialog.tsx"
import { ReasonField, reasonIn } from "../run/commands/ReasonField.tsx"
import { useCommand } from "../run/commands/useCommand.ts"
import { WhichRun } from "../run/commands/WhichRun.tsx"
import { usePreview } from "../run/preview/usePreview.ts"
import { actionName, withStepNames } from "../text/words.ts"
import { Skeleton } from "../ui/Skeleton.tsx"
import { urls } from "../urls.ts"
import { type Answers, Doubts } from "./Doubts.tsx"
import { PreviewedRetry } from "./PreviewedRetry.tsx"
import { Repeats } from "./Repeats.tsx"

export function RetryDialog({ run, place, onClose }: CommandProps & { place: Place & { node: string } }) {
  const { node, round, action } = place
  const router = useRouter()
  const [answers, setAnswers] = useState<Answers>({})
  const saidToBe = (standing: boolean) => Object.keys(answers).filter((id) => answers[id] === standing)
  const point = { node, round, undone: saidToBe(false) }
  const preview = usePreview([run.id, "retry", point], (signal) => api.previewRetry(run.id, point, signal))
  const shown = preview.error ? undefined : preview.data
  // A consent is given to one preview, and does not pass to the next.
  const [ticked, tick] = useState<{ state?: string; ids: ReadonlyArray<string> }>({ ids: [] })
  const consent = ticked.state === shown?.state ? ticked.ids : []
  const given = new Set(consent)
  const isAgreed = shown?.repeats.every(({ id, needsConsent }) => !needsConsent || given.has(id))
  const isAnswered = shown?.doubts.every(({ id }) => answers[id] !== undefined)

  const start = async (reason: string) => {
    const request = { ...point, stands: saidToBe(true), consent, state: shown!.state, reason: reason || undefined }
    const { id } = await api.retry(run.id, request)
    router.push(urls.run(id))
  }
  const command = useCommand(start, "The retry has started", onClose)
  return (
    <CommandDialog
      wide
      title={action ? `Retry from “${withStepNames(node, actionName(action))}”?` : "Retry from where the run failed?"}
      description="This starts a new run on the current code. The first run stays as it is."
      confirm="Start the retry"
      command={{ isPending: command.isPending || preview.isFetching, error: preview.error ? null : command.error }}
      disabled={!isAgreed || !isAnswered || shown?.obstacle !== undefined}
      onSubmit={(form) => command.mutate(reasonIn(form), { onError: () => void preview.refetch() })}
      onClose={onClose}
    >
      <WhichRun run={run} />
      {shown && <PreviewedRetry run={run} preview={shown} />}
      {shown && <Doubts preview={shown} answers={answers} onChange={setAnswers} />}
      {shown && !shown.obstacle && (
        <Repeats
          run={run}
          repeats={shown.repeats}
          given={given}
          onChange={(ids) => tick({ state: shown.state, ids })}
        />
      )}
      {preview.isPending && <Skeleton rows={4} />}
      <RequestError title="The run cannot be retried" error={preview.error} />
      <ReasonField />
    </CommandDialog>
  )
}
