/** The commands that need no preview. */
import type { RepeatDecision, Run } from "../../api/client.ts"
import { parseGiven, readGiven } from "./input.ts"
import type { Act, Session } from "./perform.ts"
import { statusLine } from "./words.ts"

interface Input {
  readonly id: string
  readonly reason: string | undefined
}

interface Signal extends Input {
  readonly name: string
  readonly value: string | undefined
  readonly file: string | undefined
}

export const printSteered = ({ print }: Session, done: string, run: Run): void =>
  print(run, () => [`${done} The run is ${statusLine(run)}`])

export const cancelRun: Act<Input> = async (session, { id, reason }) =>
  printSteered(session, "Asked to cancel.", await session.client.interrupt(id, reason))

export const quarantineRun: Act<Input & { readonly reason: string }> = async (session, { id, reason }) =>
  printSteered(session, "Held.", await session.client.quarantine(id, reason))

export const freeRunId: Act<Input> = async ({ client, print }, { id, reason }) =>
  print(await client.freeId(id, reason), () => ["Freed. The same id or key now starts a new run."])

export const decideRepeat: Act<
  Input & { readonly decision: RepeatDecision["decision"]; readonly step: ReadonlyArray<string> }
> = async (session, { id, decision, step, reason }) => {
  const { quarantine } = await session.client.getRun(id)
  const held = quarantine?.causes.find(({ cause }) => cause === "may_repeat")?.steps ?? []
  // A name that matches nothing goes to the server, which refuses it.
  const steps = step.flatMap((name) => {
    const named = held.filter(({ action, node }) => action === name || node === name).map(({ key }) => key)
    return named.length > 0 ? named : [name]
  })
  printSteered(session, "Decided.", await session.client.decideRepeat(id, { steps, decision, reason }))
}

export const resolveRollbacks: Act<{ readonly id: string; readonly note: string }> = async (session, { id, note }) =>
  printSteered(session, "Recorded.", await session.client.resolveRollbacks(id, note))

export const signalRun: Act<Signal> = async (session, { id, name, value, file, reason }) => {
  const given = await readGiven("The value", { inline: value, file }, session.stdin)
  const json = given ? parseGiven(given, file === undefined ? ` Text needs JSON's quotes, as in '"text"'.` : "") : null
  printSteered(session, "Sent.", await session.client.signal(id, name, json, reason))
}
