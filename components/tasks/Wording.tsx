import type { Task } from "../../lib/api/client.ts"
import { ReadableValue } from "../form/ReadableValue.tsx"
import { Markdown } from "../ui/Markdown.tsx"

/** A question's prompt and context, small enough to set beside another wording of it. */
export function Wording({ prompt, promptParts, context }: Pick<Task, "prompt" | "promptParts" | "context">) {
  return (
    <div className="min-w-0 space-y-2 wrap-anywhere">
      <Markdown parts={promptParts}>{prompt}</Markdown>
      {context !== undefined && <ReadableValue value={context} />}
    </div>
  )
}
