import { TaskView } from "../../../../components/tasks/TaskView.tsx"
import { idFromSegment } from "../../../../components/urls.ts"

export const metadata = { title: "Question" }

export default async function TaskPage({ params }: { params: Promise<{ id: string }> }) {
  const id = idFromSegment((await params).id)
  return <TaskView key={id} id={id} />
}
