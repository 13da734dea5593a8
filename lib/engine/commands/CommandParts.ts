import type { AdmitParts } from "../runtime/admit.ts"
import type { CancelParts } from "../runtime/cancel.ts"
import type { RefreshParts } from "../runtime/questions/reword.ts"
import type { RetentionParts } from "../services/retention/prune.ts"

export type CommandParts = AdmitParts & CancelParts & RefreshParts & RetentionParts
