/** Lists a password in the values of runs that 0.1.0 stored, as the engine now does when it writes them. */
import { createHash } from "node:crypto"
import type { PrismaClient } from "../database/Database.ts"
import type { EntryData, OutcomeData, QuarantineDetail } from "../entries.ts"
import type { Entry } from "../generated/sqlite/client.ts"
import { hideInSearchText } from "../listing/intake.ts"
import { hideInText, type Passwords, passwordsIn, passwordsOfExit, withPasswordsListed } from "./passwords.ts"
import { parsed } from "./upgradeRows.ts"
import { detailWithPasswords } from "./waits.ts"

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex")

const withPasswords = (entry: Entry, passwords: Passwords): Pick<Entry, "data" | "exit"> => {
  const data = parsed<Partial<OutcomeData & EntryData["log"]>>(entry.data)
  if (data === undefined) return entry
  const exit = parsed(entry.exit) === undefined ? entry.exit : withPasswordsListed(entry.exit!, passwords)
  const inputPasswords = passwordsIn(parsed(entry.input), new Set([...(data.inputPasswords ?? []), ...passwords]))
  const changes = {
    ...(inputPasswords && { inputPasswords }),
    // An outcome that failed its digest must go on failing it.
    ...(exit !== entry.exit && data.digest === sha256(entry.exit!) && { digest: sha256(exit!) }),
    ...(Array.isArray(data.lines) && {
      lines: data.lines.map((line: EntryData["log"]["lines"][number]) => ({
        ...line,
        message: hideInText(line.message, passwords)
      }))
    })
  }
  return { data: Object.keys(changes).length === 0 ? entry.data : JSON.stringify({ ...data, ...changes }), exit }
}

/** Gives those of the passwords that the run ended with. */
const listInJournal = async (client: PrismaClient, runNo: number, passwords: Passwords) => {
  let ofResult: Passwords = []
  // A step's later entries repeat the masks of its input, which only the first one holds.
  const ofInputs = new Map<string, Passwords>()
  const select = { round: true, seq: true }
  for (const place of await client.entry.findMany({
    where: { runNo },
    select,
    orderBy: [{ round: "asc" }, { seq: "asc" }]
  })) {
    const where = { runNo, ...place }
    const entry = await client.entry.findFirst({ where })
    if (!entry) continue
    const { data: text, exit } = withPasswords(entry, passwords)
    const listed = parsed<Partial<OutcomeData>>(text)
    if (listed?.key && listed.inputPasswords) ofInputs.set(listed.key, listed.inputPasswords)
    const inputPasswords = listed?.action && ofInputs.get(listed.key!)
    const data = inputPasswords ? JSON.stringify({ ...listed, inputPasswords }) : text
    if (data !== entry.data || exit !== entry.exit) await client.entry.updateMany({ where, data: { data, exit } })
    if (entry.kind === "end") ofResult = passwordsOfExit(exit)
  }
  return ofResult
}

/** Each write names the text that it replaces, because another worker may be driving the run. */
const listInMessages = async (client: PrismaClient, runNo: number, passwords: Passwords) => {
  for (const { id, detail } of await client.wait.findMany({ where: { runNo }, select: { id: true, detail: true } })) {
    const listed = parsed(detail) === undefined ? detail : detailWithPasswords(detail!, passwords)
    if (listed !== detail) await client.wait.updateMany({ where: { id, detail }, data: { detail: listed } })
  }
  for (const { cause, detail } of await client.quarantine.findMany({ where: { runNo } })) {
    const held = parsed<QuarantineDetail>(detail)
    if (typeof held?.message !== "string") continue
    const hidden = JSON.stringify({ ...held, message: hideInText(held.message, passwords) })
    await client.quarantine.updateMany({ where: { runNo, cause, detail }, data: { detail: hidden } })
  }
}

/** From the run that was given them, passwords go down in payloads, up in results, and on to retries. */
export const listPasswordsFrom = async (client: PrismaClient, first: number, passwords: Passwords): Promise<void> => {
  const reached = new Set([first])
  for (const runNo of reached) {
    const ofResult = await listInJournal(client, runNo, passwords)
    await listInMessages(client, runNo, passwords)
    const opening = await client.entry.findFirst({ where: { runNo, round: 0, seq: 0 }, select: { data: true } })
    const ofPayload = parsed<EntryData["round"]>(opening?.data)?.inputPasswords
    if (ofPayload) await client.$transaction((tx) => hideInSearchText(tx, runNo, ofPayload))

    for (const { no } of await client.run.findMany({ where: { parentNo: runNo }, select: { no: true } })) {
      const payload = await client.entry.findFirst({ where: { runNo: no, round: 0, seq: 0 }, select: { input: true } })
      if (passwordsIn(parsed(payload?.input), passwords)) reached.add(no)
    }
    const waiting =
      ofResult.length > 0 ? await client.wait.findMany({ where: { childNo: runNo }, select: { runNo: true } }) : []
    const retries = await client.retry.findMany({ where: { sourceNo: runNo }, select: { runNo: true } })
    for (const other of [...waiting, ...retries]) reached.add(other.runNo)
  }
}
