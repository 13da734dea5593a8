import { RunView } from "../../../../components/run/RunView.tsx"
import { idFromSegment } from "../../../../components/urls.ts"

export const metadata = { title: "Run" }

export default async function RunPage({ params }: { params: Promise<{ id: string }> }) {
  const id = idFromSegment((await params).id)
  return <RunView key={id} id={id} />
}
