import { fieldNames } from "./fields.ts"
import type { Act } from "./perform.ts"

export const listFlows: Act<unknown> = async ({ client, print, table }) => {
  const flows = await client.listFlows()
  print(flows, () =>
    table(
      ["FLOW", "PAYLOAD", "SUSPENDED", "QUARANTINED", "DESCRIPTION"],
      flows.items.map((flow) => [
        flow.name,
        fieldNames(flow),
        flow.health.suspended,
        flow.health.quarantined,
        flow.description
      ])
    )
  )
}
