import { Ban, type LucideIcon, Play, ShieldAlert } from "lucide-react"
import { parseAsString, useQueryState } from "nuqs"
import type { BulkRequest } from "../../../lib/api/client.ts"

export type BulkAction = BulkRequest["action"]

interface Wording {
  readonly verb: string
  readonly doing: string
  readonly done: string
  readonly icon: LucideIcon
  readonly effect: string
}

export const bulkActions: Record<BulkAction, Wording> = {
  resume: {
    verb: "Resume",
    doing: "Resuming",
    done: "Resumed",
    icon: Play,
    effect:
      "Held runs are released with their descendants, and failed steps are tried again. A run that moves on after this preview is left alone."
  },
  quarantine: {
    verb: "Quarantine",
    doing: "Quarantining",
    done: "Quarantined",
    icon: ShieldAlert,
    effect:
      "Until a run is resumed, no step or queue item starts in it or in the runs that it has started. Answers and signals are kept. A run that has ended is left alone."
  },
  cancel: {
    verb: "Cancel",
    doing: "Cancelling",
    done: "Cancelled",
    icon: Ban,
    effect:
      "This cannot be undone. Open questions close and child runs are cancelled too. A run that has ended is left alone."
  }
}

/** The bulk command that the list reports on. It is in the address, so that a reload keeps the report. */
export const useShownBulk = () => useQueryState("bulk", parseAsString)
