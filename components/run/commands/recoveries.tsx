/** Ways to recover a run. Each draws its own button and dialog, or nothing where it does not apply. */
import type { ComponentType } from "react"
import type { NodeDetail, Run } from "../../../lib/api/client.ts"
import { AdoptButton } from "../../adoption/AdoptButton.tsx"
import { RetryFromStep } from "../../retry/RetryButton.tsx"
import { EndStepWait, WakeNow } from "./EndWait.tsx"

/** They lead the run's action bar. */
export const forRun: Record<string, ComponentType<{ run: Run }>> = {
  AdoptButton,
  WakeNow
}

/** They are in the panel of a step. */
export const forStep: Record<string, ComponentType<{ run: Run; node: NodeDetail }>> = {
  EndStepWait,
  RetryFromStep
}
