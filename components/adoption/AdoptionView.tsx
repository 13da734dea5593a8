"use client"

import { useQuery } from "@tanstack/react-query"
import { CircleSlash } from "lucide-react"
import { useState } from "react"
import type { AdoptionChoices } from "../../lib/api/client.ts"
import { useMay } from "../data/useMay.ts"
import { Button } from "../ui/Button.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { Skeleton } from "../ui/Skeleton.tsx"
import { urls } from "../urls.ts"
import { Apply, type Progress } from "./Apply.tsx"
import { Mapping } from "./Mapping.tsx"
import { Plans } from "./Plans.tsx"
import { previewQuery } from "./queries.ts"
import { Results } from "./Results.tsx"
import { Warnings } from "./Warnings.tsx"
import { summarise } from "./words.ts"

export function AdoptionView({ id }: { id: string }) {
  const may = useMay()
  const [choices, setChoices] = useState<AdoptionChoices>({})
  const [progress, setProgress] = useState<Progress>()
  const { data, error, isFetching, refetch } = useQuery(previewQuery(id, choices))
  const preview = error || progress ? undefined : data
  const hasChoices = Object.keys(choices).length > 0
  const startOver = () => (hasChoices ? setChoices({}) : void refetch())

  return (
    <Page>
      <PageHeader title="Adopt the new plan" back={{ href: urls.run(id), label: "Back to the run" }}>
        {preview && (
          <>
            <span className="text-ink">{preview.flow}</span> <span className="font-mono text-xs">{id}</span>
            {!preview.obstacle && <output className="block text-ink">{summarise(preview)}</output>}
          </>
        )}
      </PageHeader>
      {progress && <Results progress={progress} />}
      {!progress && !data && !error && <Skeleton />}
      {!progress && error && (
        <EmptyState
          icon={CircleSlash}
          title="The plans cannot be compared"
          action={<Button onClick={startOver}>{hasChoices ? "Clear my choices" : "Try again"}</Button>}
        >
          {error.message}
        </EmptyState>
      )}
      {preview && <Warnings preview={preview} />}
      {preview && preview.current.nodes.length > 0 && (
        <>
          <Plans preview={preview} />
          <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-[minmax(0,1fr)_24rem]">
            <Mapping preview={preview} choices={choices} onChange={setChoices} />
            {may.operate && !preview.obstacle && (
              <Apply
                {...{ id, preview, choices }}
                isStale={isFetching}
                onRefused={() => void refetch()}
                onProgress={setProgress}
              />
            )}
          </div>
        </>
      )}
    </Page>
  )
}
