import type { OverviewWindow } from "../../lib/api/client.ts"

const hour = 3_600_000

/** The stretches of recent time that the overview and the run list offer. */
export const windows: Record<OverviewWindow, { readonly name: string; readonly short: string; readonly ms: number }> = {
  "1h": { name: "hour", short: "1 h", ms: hour },
  "24h": { name: "24 hours", short: "24 h", ms: 24 * hour },
  "7d": { name: "7 days", short: "7 d", ms: 7 * 24 * hour },
  "30d": { name: "30 days", short: "30 d", ms: 30 * 24 * hour }
}
