import { CircleHelp, CirclePause, Hourglass, PackageX, RotateCw, ServerOff, ShieldAlert, Undo2 } from "lucide-react"
import type { Attention } from "../../lib/api/client.ts"
import type { Look } from "../ui/Badge.tsx"

/** Each reason why a run needs a person, and what that person can do. */
export const needs: Record<Attention["kind"], Look & { readonly advice: string }> = {
  quarantined: {
    label: "Quarantined",
    icon: ShieldAlert,
    tone: "held",
    advice: "Nothing moves until you act. Each run says what it needs."
  },
  unknown: {
    label: "Unknown outcome",
    icon: CircleHelp,
    tone: "held",
    advice: "Find out if the step took effect, then say so on the run."
  },
  rollback: {
    label: "Rollback owed",
    icon: Undo2,
    tone: "bad",
    advice: "A rollback did not run. Undo its step by hand, then say so on the run."
  },
  failure: { label: "Parked on a failure", icon: CirclePause, tone: "bad", advice: "Mend the cause, then resume." },
  unregistered: {
    label: "Missing code",
    icon: PackageX,
    tone: "bad",
    advice: "Deploy the flow again. These then go on by themselves."
  },
  unserved: {
    label: "No worker",
    icon: ServerOff,
    tone: "bad",
    advice: "Start a worker that has the run's workspace and its code."
  },
  retrying: {
    label: "Retrying",
    icon: RotateCw,
    tone: "waiting",
    advice: "These try again by themselves. Look at the error if it lasts."
  },
  overdue: {
    label: "Overdue question",
    icon: Hourglass,
    tone: "waiting",
    advice: "Near its deadline, or a day old. Answer it, or find who can."
  }
}
