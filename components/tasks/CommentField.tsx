import { MessageSquarePlus } from "lucide-react"
import { useState } from "react"
import { Button } from "../ui/Button.tsx"
import { Field } from "../ui/Field.tsx"
import { Textarea } from "../ui/Input.tsx"

export function CommentField({ text, onChange }: { text: string; onChange: (text: string) => void }) {
  const [opened, setOpened] = useState<"by hand" | "by a draft" | undefined>(text === "" ? undefined : "by a draft")
  if (!opened) {
    return (
      <div className="-ml-2">
        <Button variant="ghost" size="sm" icon={MessageSquarePlus} onClick={() => setOpened("by hand")}>
          Say why
        </Button>
      </div>
    )
  }
  return (
    <Field label="Why" optional hint="Recorded with your name. It is not part of the answer.">
      {(control) => (
        <Textarea
          {...control}
          // oxlint-disable-next-line jsx-a11y/no-autofocus -- It replaces the button that had the focus.
          autoFocus={opened === "by hand"}
          maxLength={2000}
          value={text}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  )
}
