import { AdoptionView } from "../../../../../components/adoption/AdoptionView.tsx"
import { idFromSegment } from "../../../../../components/urls.ts"

interface Props {
  params: Promise<{ id: string }>
}

export const metadata = { title: "Adopt the new plan" }

export default async function AdoptPage({ params }: Props) {
  const id = idFromSegment((await params).id)
  return <AdoptionView key={id} id={id} />
}
