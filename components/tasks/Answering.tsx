import { useMutation, useQueryClient } from "@tanstack/react-query"
import { useState } from "react"
import type { Json, Task } from "../../lib/api/client.ts"
import { api, isRefusal } from "../data/api.ts"
import { queries } from "../data/queries.ts"
import { RequestError } from "../data/RequestError.tsx"
import { AnswerForm, ConfirmButtons } from "./AnswerForm.tsx"
import { Closure } from "./Closure.tsx"

/** The form of an open task, or how it closed. If it closes under someone's hands, what they typed stays in view. */
export function Answering({ task }: { task: Task }) {
  const client = useQueryClient()
  const [wasOpen] = useState(!task.closed)
  const answer = useMutation({
    mutationFn: (value: Json) => api.answer(task.id, value),
    onSuccess: (answered) => client.setQueryData(queries.task(task.id).queryKey, answered),
    onSettled: () => void client.invalidateQueries()
  })
  // The live update may outrun the reply to one's own answer.
  const closed = answer.isPending ? undefined : task.closed
  const Form = task.kind === "confirm" ? ConfirmButtons : AnswerForm
  return (
    <div className="space-y-4">
      {closed && <Closure task={task} closed={closed} mine={answer.isSuccess} />}
      {wasOpen && !answer.isSuccess && (
        <fieldset disabled={closed !== undefined || answer.isPending} className="min-w-0">
          <Form task={task} onAnswer={answer.mutate} />
        </fieldset>
      )}
      {(!closed || isRefusal(answer.error)) && (
        <RequestError title="Your answer was not recorded" error={answer.error} />
      )}
    </div>
  )
}
