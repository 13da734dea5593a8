import { Ban, CircleCheck, CircleX, Clock, Mail, MessageSquare, RotateCw, Webhook } from "lucide-react"
import type { Delivery } from "../../lib/api/client.ts"
import type { Look } from "../ui/Badge.tsx"

export const channels = {
  webhook: { label: "Webhook", icon: Webhook, setting: "SIGNALBOX_WEBHOOK_URL" },
  slack: { label: "Slack", icon: MessageSquare, setting: "SIGNALBOX_SLACK_URL" },
  mail: { label: "Mail", icon: Mail, setting: "SIGNALBOX_SMTP_URL" }
}

export const deliveryLooks: Record<Delivery["state"], Look> = {
  failed: { label: "Failed", icon: CircleX, tone: "bad" },
  retrying: { label: "Retrying", icon: RotateCw, tone: "waiting" },
  waiting: { label: "Waiting", icon: Clock, tone: "neutral" },
  delivered: { label: "Delivered", icon: CircleCheck, tone: "good" },
  dropped: { label: "Dropped", icon: Ban, tone: "neutral" }
}

export const kindWords: Record<Delivery["kind"], string> = {
  "question.opened": "A question was asked",
  "question.reassigned": "A question was reassigned",
  "question.deadline_near": "A deadline is near",
  "run.failed": "A run failed",
  "run.quarantined": "A run was quarantined",
  "run.rollback_owed": "A rollback did not run"
}
