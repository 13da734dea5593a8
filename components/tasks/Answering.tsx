import { useMutation, useQueryClient } from "@tanstack/react-query"
import { Lock } from "lucide-react"
import { useEffect, useRef, useState } from "react"
import { ApiError, type Json, type Me, type Task } from "../../lib/api/client.ts"
import { api, isRefusal } from "../data/api.ts"
import { queries } from "../data/queries.ts"
import { RequestError } from "../data/RequestError.tsx"
import { Notice } from "../ui/Notice.tsx"
import { AnswerForm } from "./AnswerForm.tsx"
import { Closure } from "./Closure.tsx"
import { CommentField } from "./CommentField.tsx"
import { ConfirmButtons } from "./ConfirmButtons.tsx"
import { draftsOf } from "./drafts.ts"
import { QuestionChanged } from "./QuestionChanged.tsx"

const doubleClickMillis = 1_000

const isChangedQuestion = (error: unknown) => error instanceof ApiError && error.code === "question_changed"

/** The form of an open task, or why it has none. If it closes under someone's hands, what they typed stays in view. */
export function Answering({ task, me }: { task: Task; me: Me }) {
  const client = useQueryClient()
  const [drafts] = useState(() => draftsOf(me.name, task.id))
  const [comment, setComment] = useState(() => drafts.read("comment") ?? "")
  const [hasForm, setHasForm] = useState(false)
  if (task.mayAnswer && !hasForm) setHasForm(true)
  // An answer is for the wording that the person has read, not for one that a live update has put in its place.
  const [first] = useState(task)
  const [read, setRead] = useState(task.revision)
  const answer = useMutation({
    mutationFn: (value: Json) => api.answer(task.id, value, comment.trim() || undefined, read),
    onSuccess: (answered) => client.setQueryData(queries.task(task.id).queryKey, answered),
    onError: async (error) => {
      if (!isChangedQuestion(error)) return
      const [current] = await Promise.all([
        client.fetchQuery({ ...queries.task(task.id), staleTime: 0 }).catch(() => undefined),
        // The second click of a double click must not answer a wording that has only just appeared.
        new Promise((resolve) => setTimeout(resolve, doubleClickMillis))
      ])
      if (current) setRead(current.revision)
    },
    onSettled: () => void client.invalidateQueries()
  })
  // The live update may outrun the reply to one's own answer.
  const closed = answer.isPending ? undefined : task.closed
  useEffect(() => {
    if (closed) drafts.forget()
  }, [closed, drafts])

  // The form is disabled only at the next render, which the second click of a double click may come before.
  const isSent = useRef(false)
  const send = (value: Json) => {
    if (isSent.current) return
    isSent.current = true
    answer.mutate(value, { onError: () => (isSent.current = false) })
  }
  const lostReply = answer.isError && !isRefusal(answer.error) && closed?.byCaller === true
  const isRecorded = answer.isSuccess || lostReply

  const changeComment = (text: string) => {
    setComment(text)
    drafts.write("comment", text)
  }
  const wasRefused = isChangedQuestion(answer.error)
  const hasChanged = !task.closed && (wasRefused || first.revision !== task.revision || read !== task.revision)
  const Form = task.kind === "confirm" ? ConfirmButtons : AnswerForm
  return (
    <div className="space-y-4">
      {closed && <Closure task={task} closed={closed} sentHere={isRecorded} />}
      {!task.closed && task.whyNot && (
        <Notice tone="neutral" icon={Lock} title="You cannot answer this question">
          <p>{task.whyNot.message}</p>
        </Notice>
      )}
      {hasChanged && (
        <QuestionChanged
          before={first}
          wasRefused={wasRefused}
          onRead={read === task.revision || answer.isPending ? undefined : () => setRead(task.revision)}
        />
      )}
      {hasForm && !isRecorded && (
        <fieldset disabled={!task.mayAnswer || answer.isPending} className="min-w-0">
          <Form
            task={task}
            drafts={drafts}
            comment={<CommentField text={comment} onChange={changeComment} />}
            onAnswer={send}
          />
        </fieldset>
      )}
      {(!closed || isRefusal(answer.error)) && !(hasChanged && wasRefused) && (
        <RequestError title="Your answer was not recorded" error={answer.error} />
      )}
    </div>
  )
}
