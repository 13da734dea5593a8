import { RunView } from "../../../../components/run/RunView.tsx"
import { idFromSegment } from "../../../../components/urls.ts"

interface Props {
  params: Promise<{ id: string }>
}

export const generateMetadata = async ({ params }: Props) => ({ title: `Run ${idFromSegment((await params).id)}` })

export default async function RunPage({ params }: Props) {
  const id = idFromSegment((await params).id)
  return <RunView key={id} id={id} />
}
