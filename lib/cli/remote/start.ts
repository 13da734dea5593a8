import { randomUUID } from "node:crypto"
import type { Client } from "../../api/client.ts"
import { misuse, Stop } from "./exit.ts"
import { withFields } from "./fields.ts"
import { parseGiven, readGiven } from "./input.ts"
import type { Act } from "./perform.ts"
import { follow, readTimeout } from "./watch.ts"

interface Input extends Readonly<Record<"payload" | "file" | "id" | "key" | "timeout" | "reason", string | undefined>> {
  readonly flow: string
  readonly set: ReadonlyArray<string>
  readonly wait: boolean
}

const quotingAdvice = " If your shell dropped its quotes, use --set FIELD=VALUE or --file PATH."

const findFlow = async (client: Client, name: string) => {
  const flow = (await client.listFlows()).items.find((each) => each.name === name)
  if (flow) return flow
  throw new Stop("refused", "flow_not_found", `No flow is named "${name}". "signalbox flows list" shows them.`)
}

export const startRun: Act<Input> = async (session, { flow, file, set, id, key, reason, wait, ...input }) => {
  const { client, print, tell, stdin } = session
  const millis = readTimeout(input.timeout)
  if (millis !== undefined && !wait) throw misuse("--timeout needs --wait.")
  if (id !== undefined && key !== undefined) throw misuse("Give --id or --key, not both.")

  const given = await readGiven("The payload", { inline: input.payload, file }, stdin)
  const base = given ? parseGiven(given, file === undefined ? quotingAdvice : "") : {}
  const payload = set.length > 0 ? withFields(base, set, await findFlow(client, flow)) : base

  // With a request id, the reply says whether the run was there already.
  const started = await client.startRun({ flow, payload, id, key, reason, requestId: randomUUID() })
  if (started.existed) tell([`The run ${started.id} was there already, so nothing was started.`])
  else if (wait) tell([`Started the run ${started.id}.`])
  return wait ? follow(session, started.id, millis) : print(started, () => [started.id])
}
