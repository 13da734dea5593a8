import { CircleSlash } from "lucide-react"
import type { StepAttempt } from "../../lib/api/client.ts"
import { nodeLooks } from "../graph/nodeLook.ts"
import type { Look } from "../ui/Badge.tsx"

/** How an attempt or a wait stands. Each label follows its subject, as in "Attempt 2 failed". */
export const spanLooks: Record<StepAttempt["state"], Look> = {
  running: { ...nodeLooks.running, label: "is running" },
  waiting: { ...nodeLooks.waiting, label: "is waiting" },
  succeeded: { ...nodeLooks.built, label: "succeeded" },
  failed: { ...nodeLooks.failed, label: "failed" },
  abandoned: { label: "was abandoned", icon: CircleSlash, tone: "neutral" },
  unknown: { ...nodeLooks.unknown, label: "has an unknown outcome" },
  cleared: { label: "had no effect", icon: CircleSlash, tone: "neutral" }
}
