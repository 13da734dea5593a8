import { RefreshCw } from "lucide-react"
import type { Task } from "../../lib/api/client.ts"
import { Button } from "../ui/Button.tsx"
import { Disclosure } from "../ui/Disclosure.tsx"
import { Notice } from "../ui/Notice.tsx"
import { Wording } from "./Wording.tsx"

interface Props {
  /** The task as this page first showed it. */
  before: Task
  wasRefused: boolean
  /** Absent once an answer would count for the new wording. */
  onRead: (() => void) | undefined
}

/** Says that the question above is no longer the one that the person began to read. */
export function QuestionChanged({ before, wasRefused, onRead }: Props) {
  return (
    <Notice
      role="alert"
      tone="waiting"
      icon={RefreshCw}
      title={wasRefused ? "The question has changed, so your answer was not recorded" : "The question has changed"}
      action={onRead && <Button onClick={onRead}>I have read it</Button>}
    >
      <p>Read it again above before you answer.</p>
      <Disclosure label="What it said before">
        <Wording {...before} />
      </Disclosure>
    </Notice>
  )
}
