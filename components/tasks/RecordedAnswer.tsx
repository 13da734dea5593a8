import type { Json, Task } from "../../lib/api/client.ts"
import { ReadableValue } from "../form/ReadableValue.tsx"
import { Disclosure } from "../ui/Disclosure.tsx"
import { JsonView } from "../ui/JsonView.tsx"
import { answerShape } from "./question.ts"

/** An answer under the labels of its form, with its JSON one click away. */
export function RecordedAnswer({ task, answer }: { task: Task; answer: Json }) {
  return (
    <figure aria-label="Recorded answer" className="space-y-2 rounded-lg border bg-canvas px-4 py-3 wrap-anywhere">
      <ReadableValue value={answer} shape={answerShape(task)} />
      {task.kind === "json" && (
        <Disclosure label="As JSON">
          <JsonView value={answer} />
        </Disclosure>
      )}
    </figure>
  )
}
