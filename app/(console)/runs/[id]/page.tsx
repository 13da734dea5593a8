import { redirect } from "next/navigation"
import { RunView } from "../../../../components/run/RunView.tsx"
import { idFromSegment, urls } from "../../../../components/urls.ts"
import { parseExecutionId } from "../../../../lib/flow/roundIds.ts"

interface Props {
  params: Promise<{ id: string }>
}

export const generateMetadata = async ({ params }: Props) => ({ title: `Run ${idFromSegment((await params).id)}` })

export default async function RunPage({ params }: Props) {
  const id = idFromSegment((await params).id)
  // A step may have built the link from its execution id, which after a handoff names a round.
  const { runId, round } = parseExecutionId(id)
  if (round !== undefined) redirect(urls.run(runId, { round }))
  return <RunView key={id} id={id} />
}
