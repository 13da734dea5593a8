/** What a bulk resume would do in all. */
import { groupBy } from "effect/Array"
import { useState } from "react"
import type { BulkPreviewPage, BulkPreviewRequest, Calls, CommandOutcome } from "../../../lib/api/client.ts"
import { api } from "../../data/api.ts"
import { RequestError } from "../../data/RequestError.tsx"
import { usePreview } from "../../run/preview/usePreview.ts"
import { Warnings } from "../../run/preview/Warnings.tsx"
import { tally, total } from "../../run/preview/words.ts"
import { count, figure } from "../../text/words.ts"

/** The most runs that one command can be tied to. */
const mostPreviewed = 10_000

const merged = (calls: ReadonlyArray<Calls>) =>
  Object.values(groupBy(calls, ({ tier, action, stepNames }) => JSON.stringify([tier, action, stepNames]))).map(
    (same) => ({
      ...same[0],
      will: total(same, "will"),
      may: total(same, "may")
    })
  )

/** Without a `request` it asks nothing. `states` ties the command to the preview, if that covers every run. */
export const useResumeTotal = (request: BulkPreviewRequest | undefined) => {
  const [seen, setSeen] = useState(0)
  const query = usePreview(["bulk", request], async (signal) => {
    if (!request) return null
    const pages: Array<BulkPreviewPage> = []
    let [cursor, size]: [string | null | undefined, number] = [undefined, 0]
    while (cursor !== null && size < mostPreviewed) {
      setSeen(size)
      const page: BulkPreviewPage = await api.previewBulkResume({ ...request, cursor }, signal)
      pages.push(page)
      size += page.items.length
      cursor = page.nextCursor
    }
    const items = pages.flatMap((page) => page.items)
    return {
      items,
      calls: merged(pages.flatMap(({ calls }) => calls)),
      unseenFlows: [...new Set(pages.flatMap(({ unseenFlows }) => unseenFlows))],
      states: cursor === null ? items.flatMap(({ id, state }) => (state ? [{ id, state }] : [])) : undefined
    }
  })
  return { query, seen }
}

export function ResumeTotal({ query: { data, error }, seen }: ReturnType<typeof useResumeTotal>) {
  if (error) return <RequestError title="There is no preview" error={error} />
  if (!data) {
    return <output className="block text-muted">Working out what would happen… {seen > 0 && count(seen, "run")}</output>
  }
  const { items, calls, states } = data
  const ending = (outcome: CommandOutcome) => items.filter((item) => item.outcome === outcome).length
  const steps = tally("step", [
    [total(calls, "will"), "runs now", "run now"],
    [total(calls, "may"), "may run", "may run"]
  ])
  const runs = tally("run", [
    [ending("completes"), "completes", "complete"],
    [ending("fails"), "fails", "fail"],
    [ending("waits"), "goes on and waits again", "go on and wait again"],
    [ending("undecided"), "depends on something not yet known", "depend on something not yet known"],
    [ending("parks_again"), "would only park again", "would only park again"],
    [ending("quarantined"), "would be in quarantine", "would be in quarantine"],
    [ending("refused"), "cannot be resumed", "cannot be resumed"]
  ])
  return (
    <>
      <output aria-label="What would happen" className="block">
        {steps || "No step runs."} {runs}{" "}
        {!states && `This covers only the first ${figure(items.length)} runs. The others are resumed unseen.`}
      </output>
      <Warnings {...data} />
    </>
  )
}
