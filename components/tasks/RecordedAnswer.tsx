import type { Json, Task } from "../../lib/api/client.ts"
import { isObject } from "../form/shape.ts"
import { humanize } from "../text/words.ts"
import { Disclosure } from "../ui/Disclosure.tsx"
import { JsonView } from "../ui/JsonView.tsx"
import { answerShape } from "./question.ts"

function Plain({ value }: { value: Json }) {
  if (value === "" || value === null) return <i className="text-muted">{value === "" ? "Empty text" : "None"}</i>
  if (typeof value === "object") return <JsonView value={value} />
  return (
    <p className="font-medium wrap-anywhere whitespace-pre-wrap">
      {value === true ? "Yes" : value === false ? "No" : value}
    </p>
  )
}

/** An answer under the labels of its form, with its JSON one click away. */
export function RecordedAnswer({ task, answer }: { task: Task; answer: Json }) {
  const shape = answerShape(task)
  const properties = shape.kind === "object" ? shape.properties : []
  const labelOf = (key: string) => properties.find(({ name }) => name === key)?.shape().title ?? humanize(key)
  return (
    <figure aria-label="Recorded answer" className="space-y-2 rounded-lg border bg-canvas px-4 py-3">
      {isObject(answer) ? (
        <dl className="space-y-2 wrap-anywhere">
          {Object.entries(answer).map(([key, value]) => (
            <div key={key}>
              <dt className="text-xs text-muted">{labelOf(key)}</dt>
              <dd>
                <Plain value={value} />
              </dd>
            </div>
          ))}
        </dl>
      ) : (
        <Plain value={answer} />
      )}
      {task.kind === "json" && (
        <Disclosure label="As JSON">
          <JsonView value={answer} />
        </Disclosure>
      )}
    </figure>
  )
}
