import { TriangleAlert } from "lucide-react"
import type { CommandPreview } from "../../../lib/api/client.ts"
import { Notice } from "../../ui/Notice.tsx"
import { warningsOf } from "./words.ts"

export function Warnings(preview: Pick<CommandPreview, "calls" | "unseenFlows">) {
  const [first, ...rest] = warningsOf(preview)
  if (first === undefined) return null
  return (
    <Notice tone="waiting" icon={TriangleAlert} title={first}>
      {rest.map((warning) => (
        <p key={warning}>{warning}</p>
      ))}
    </Notice>
  )
}
