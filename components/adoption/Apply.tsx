import { useMutation, useQuery } from "@tanstack/react-query"
import * as Array from "effect/Array"
import { useRouter } from "next/navigation"
import { useState } from "react"
import { toast } from "sonner"
import { type AdoptionChoices, type AdoptionPreview, mostAdoptedAtOnce } from "../../lib/api/client.ts"
import type { AdoptionResult } from "../../lib/api/client.ts"
import { api } from "../data/api.ts"
import { RequestError } from "../data/RequestError.tsx"
import { ReasonField, reasonIn } from "../run/commands/ReasonField.tsx"
import { count, figure } from "../text/words.ts"
import { Button } from "../ui/Button.tsx"
import { Section } from "../ui/Card.tsx"
import { Choices } from "../ui/Choices.tsx"
import { Field } from "../ui/Field.tsx"
import { urls } from "../urls.ts"
import { Consents } from "./Consents.tsx"
import { OtherRuns } from "./OtherRuns.tsx"
import { alikeQuery } from "./queries.ts"

export interface Progress {
  readonly total: number
  readonly results: ReadonlyArray<AdoptionResult>
  readonly error?: Error
}

const nothingAgreed = { consent: [] as ReadonlyArray<string>, isForAll: false }

interface Props {
  id: string
  preview: AdoptionPreview
  choices: AdoptionChoices
  /** The preview on screen is not yet that of these choices. */
  isStale: boolean
  onRefused: () => void
  onProgress: (progress: Progress) => void
}

export function Apply({ id, preview: { state, difference, steps }, choices, isStale, onRefused, onProgress }: Props) {
  const router = useRouter()
  const isSettled = !isStale && !steps.some(({ fate }) => fate === "undecided")
  const alike = useQuery({ ...alikeQuery(id, difference, choices), enabled: isSettled })
  const others = (isSettled && alike.data) || []
  // What was agreed to holds for one preview only.
  const subject = `${state} ${difference}`
  const [agreed, setAgreed] = useState({ subject, ...nothingAgreed })
  const { consent, isForAll } = agreed.subject === subject ? agreed : nothingAgreed
  const runs = [{ id, state }, ...(isForAll ? others : [])]
  const weighty = steps.filter((step) => step.needsConsent)

  const adoptAll = async (reason: string | undefined) => {
    let progress: Progress = { total: runs.length, results: [] }
    onProgress(progress)
    try {
      for (const some of Array.chunksOf(runs, mostAdoptedAtOnce)) {
        const { items } = await api.adoptMany({ difference, runs: some, choices, consent, reason })
        onProgress((progress = { ...progress, results: [...progress.results, ...items] }))
      }
    } catch (error) {
      onProgress({ ...progress, error: error as Error })
    }
  }
  const command = useMutation({
    mutationFn: async (reason: string | undefined) => {
      if (runs.length > 1) return adoptAll(reason)
      await api.adopt(id, { state, choices, consent, reason })
      toast.success("The run has adopted the new plan")
      router.push(urls.run(id))
    },
    onError: onRefused
  })

  return (
    <Section title="Adopt">
      <form
        className="space-y-4"
        onSubmit={(event) => {
          event.preventDefault()
          command.mutate(reasonIn(event.currentTarget) || undefined)
        }}
      >
        <Consents
          steps={weighty}
          given={consent}
          onChange={(given) => setAgreed({ subject, isForAll, consent: given })}
        />
        {others.length > 0 ? (
          <Field label="Apply to" hint="The others keep and leave the same steps, as far as they have come.">
            {(control) => (
              <Choices
                {...control}
                labels={["This run only", `All ${figure(others.length + 1)} runs with this difference`]}
                chosen={isForAll ? 1 : 0}
                onChoose={(index) => setAgreed({ subject, consent, isForAll: index === 1 })}
              />
            )}
          </Field>
        ) : (
          <output className="block text-muted">
            {!isSettled
              ? "Place each step first."
              : alike.isPending
                ? "Looking for other runs with this difference…"
                : alike.isSuccess && "No other run has this difference."}
          </output>
        )}
        {others.length > 0 && <OtherRuns runs={others} />}
        <RequestError title="Could not look for other runs" error={alike.error} />
        <ReasonField />
        <RequestError title="That was refused" error={command.error} />
        <Button
          type="submit"
          variant={weighty.length > 0 ? "danger" : "primary"}
          busy={command.isPending || command.isSuccess}
          disabled={!isSettled || weighty.some((step) => !consent.includes(step.id))}
        >
          {runs.length > 1 ? `Adopt for ${count(runs.length, "run")}` : "Adopt the new plan"}
        </Button>
      </form>
    </Section>
  )
}
