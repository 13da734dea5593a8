/** Masks the passwords and keys that Signalbox 0.1.0 stored in clear. It runs once, and can be cut off and run again. */
import type { PrismaClient } from "../database/Database.ts"
import type { EntryData, Json, WaitDetail } from "../entries.ts"
import { hideInSearchText } from "../listing/intake.ts"
import { findSetting, putSetting } from "../queries/settings.ts"
import { maskAnswer, passwordKeyword, passwordsOfAnswer } from "./answers.ts"
import { quotesSecret, secretsAt } from "./keys.ts"
import { redacted } from "./passwords.ts"
import { listPasswordsFrom } from "./upgradeRun.ts"
import { inPages, parsed, progressPrefix } from "./upgradeRows.ts"

const doneSetting = "secrets_masked"

const maskKeys = async (client: PrismaClient) => {
  const runs = inPages(
    client,
    "keys",
    (after, take) =>
      client.$queryRaw<Array<{ id: number | bigint; key: string }>>`SELECT r."no" AS id, r."key" FROM "Run" r
      JOIN "Entry" e ON e."runNo" = r."no" AND e."round" = 0 AND e."seq" = 0
      WHERE r."no" > ${after} AND r."key" <> ${redacted} AND (e."data" LIKE '%"inputMasks"%' OR e."data" LIKE '%"inputPasswords"%')
      ORDER BY r."no" LIMIT ${take}`
  )
  for await (const { id, key } of runs) {
    const no = Number(id)
    const opening = await client.entry.findFirst({ where: { runNo: no, round: 0, seq: 0 } })
    const { inputMasks, inputPasswords = [] } = parsed<EntryData["round"]>(opening?.data) ?? {}
    const secrets = [...secretsAt(parsed<Json>(opening?.input) ?? null, inputMasks), ...inputPasswords]
    if (!quotesSecret(key, secrets)) continue
    await client.$transaction(async (tx) => {
      await hideInSearchText(tx, no, [key])
      await tx.run.updateMany({ where: { no }, data: { key: redacted } })
    })
  }
}

const followAnswers = async (client: PrismaClient) => {
  const where = { state: "done", detail: { contains: passwordKeyword } }
  const waits = inPages(client, "answers", (gt, take) =>
    client.wait.findMany({ where: { ...where, id: { gt } }, orderBy: { id: "asc" }, take })
  )
  for await (const { runNo, detail, exit } of waits) {
    const answer = parsed<{ value?: Json }>(exit)?.value ?? null
    const passwords = passwordsOfAnswer(parsed<WaitDetail>(detail)?.question?.schema, answer)
    if (passwords.length > 0) await listPasswordsFrom(client, runNo, passwords)
  }
}

const maskAudit = async (client: PrismaClient) => {
  const rows = inPages(client, "audit", (gt, take) =>
    client.audit.findMany({ where: { action: "answer", id: { gt } }, orderBy: { id: "asc" }, take })
  )
  for await (const row of rows) {
    const detail = parsed<{ task?: number; answer?: Json; withheld?: true }>(row.detail)
    if (detail?.task === undefined || detail.answer === undefined || typeof detail.answer === "boolean") continue
    const wait = await client.wait.findUnique({ where: { id: detail.task }, select: { detail: true } })
    const { question, passwords } = parsed<WaitDetail>(wait?.detail) ?? {}
    // Once its run is pruned, nothing says which fields were passwords. The answer is then kept, but not shown.
    const masked = question
      ? { ...detail, answer: maskAnswer(question.schema, detail.answer, passwords) }
      : { ...detail, withheld: true }
    const text = JSON.stringify(masked)
    if (text !== row.detail) await client.audit.updateMany({ where: { id: row.id }, data: { detail: text } })
  }
}

export const maskEarlierSecrets = async (client: PrismaClient): Promise<void> => {
  if ((await findSetting(client, doneSetting)) !== undefined) return
  await followAnswers(client)
  await maskKeys(client)
  await maskAudit(client)
  await putSetting(client, doneSetting, "1")
  await client.setting.deleteMany({ where: { name: { startsWith: progressPrefix } } })
}
