import { useMutation, useQueryClient } from "@tanstack/react-query"
import { Lock } from "lucide-react"
import { useEffect, useState } from "react"
import type { Json, Me, Task } from "../../lib/api/client.ts"
import { api, isRefusal } from "../data/api.ts"
import { queries } from "../data/queries.ts"
import { RequestError } from "../data/RequestError.tsx"
import { Notice } from "../ui/Notice.tsx"
import { AnswerForm } from "./AnswerForm.tsx"
import { Closure } from "./Closure.tsx"
import { CommentField } from "./CommentField.tsx"
import { ConfirmButtons } from "./ConfirmButtons.tsx"
import { draftsOf } from "./drafts.ts"

/** The form of an open task, or why it has none. If it closes under someone's hands, what they typed stays in view. */
export function Answering({ task, me }: { task: Task; me: Me }) {
  const client = useQueryClient()
  const [drafts] = useState(() => draftsOf(me.name, task.id))
  const [comment, setComment] = useState(() => drafts.read("comment") ?? "")
  const [hasForm, setHasForm] = useState(false)
  if (task.mayAnswer && !hasForm) setHasForm(true)
  const answer = useMutation({
    mutationFn: (value: Json) => api.answer(task.id, value, comment.trim() || undefined),
    onSuccess: (answered) => client.setQueryData(queries.task(task.id).queryKey, answered),
    onSettled: () => void client.invalidateQueries()
  })
  // The live update may outrun the reply to one's own answer.
  const closed = answer.isPending ? undefined : task.closed
  useEffect(() => {
    if (closed) drafts.forget()
  }, [closed, drafts])

  const changeComment = (text: string) => {
    setComment(text)
    drafts.write("comment", text)
  }
  const Form = task.kind === "confirm" ? ConfirmButtons : AnswerForm
  return (
    <div className="space-y-4">
      {closed && <Closure task={task} closed={closed} sentHere={answer.isSuccess} />}
      {!task.closed && task.whyNot && (
        <Notice tone="neutral" icon={Lock} title="You cannot answer this question">
          <p>{task.whyNot.message}</p>
        </Notice>
      )}
      {hasForm && !answer.isSuccess && (
        <fieldset disabled={!task.mayAnswer || answer.isPending} className="min-w-0">
          <Form
            task={task}
            drafts={drafts}
            comment={<CommentField text={comment} onChange={changeComment} />}
            onAnswer={answer.mutate}
          />
        </fieldset>
      )}
      {(!closed || isRefusal(answer.error)) && (
        <RequestError title="Your answer was not recorded" error={answer.error} />
      )}
    </div>
  )
}
